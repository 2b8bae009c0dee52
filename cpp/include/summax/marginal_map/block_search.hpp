// Improves the incumbent by re-solving blocks of the query, many at a time on all threads.
// Blocks only propose; the scorer decides, in an order that does not depend on the thread count.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <vector>

#include "summax/marginal_map/blocks.hpp"
#include "summax/marginal_map/solve_block.hpp"

namespace summax::marginal {

class BlockSearch {
 public:
  // Blocks grow and shrink so that solving one takes about `aim` table entries.
  BlockSearch(Scorer& scorer, double aim, Random random, Budget& budget)
      : scorer_(scorer),
        aim_(aim),
        random_(random),
        budget_(budget),
        settled_(scorer.model().variable_count(), 1) {}

  [[nodiscard]] double work_done() const { return work_; }
  void aim_at(double aim) { aim_ = aim; }

  // Goes on until each of `centres`, and each variable near a change, has been well inside a block
  // that found nothing better. Throws LimitReached.
  void settle(
      LocalSearch& search, std::vector<Var> centres, const std::function<void()>& on_gain = [] {}) {
    random_.shuffle(centres);
    unsettle(centres);
    for (states_.clear(); !pending_.empty();) {
      std::vector<Attempt> round = choose_round();
      if (round.empty()) break;
      solve(round, 0);
      adapt_size(round);
      if (!(scorer_.exact() ? take_each(search, round) : take_together(search, round))) continue;
      states_.clear();
      on_gain();
    }
  }

  // Drives parts of some blocks from their states, at the least loss that keeps the whole possible.
  // Returns the variables from which to settle again.
  std::vector<Var> perturb(LocalSearch& search) {
    std::vector<Attempt> round(std::max<std::size_t>(1, room_for_blocks()));
    for (Attempt& attempt : round) {
      const Var centre = scorer_.variables()[random_.below(scorer_.variables().size())];
      attempt.ball = grow_ball(scorer_, centre, static_cast<std::size_t>(size_), random_);
      const std::size_t reach = 1 + random_.uniform() * random_.uniform() * attempt.ball.size();
      for (const Var each : std::span(attempt.ball).first(reach)) {
        if (each == centre || (is_query(each) && random_.below(2) == 0))
          attempt.driven.push_back(each);
      }
    }
    states_.clear();
    solve(round, 1 + std::abs(search.score()));
    std::vector<Var> changed;
    for (const Attempt& attempt : round) {
      if (!search.force(attempt.move)) continue;
      for (const Change& change : attempt.move) changed.push_back(change.variable);
    }
    return changed;
  }

 private:
  static constexpr double kVariableWork = 1500;  // of building and ordering a block
  static constexpr double kLongestPaths = 6e4;   // the work in a closure that is always worth it
  static constexpr double kLargestBall = 4096;
  static constexpr double kBytesPerEntry = 64;

  struct Attempt {
    std::vector<Var> ball;
    std::vector<Var> driven;
    Move move;
    double work = 0;
    std::size_t size = 0;
  };

  [[nodiscard]] bool is_query(Var variable) const { return scorer_.query()[variable] != 0; }
  static std::span<const Var> inner(std::span<const Var> ball, std::size_t share) {
    return ball.first(1 + (ball.size() - 1) / share);
  }
  // How many fit into the model and seldom touch.
  [[nodiscard]] std::size_t room_for_blocks() const {
    return static_cast<std::size_t>(scorer_.model().variable_count() / (8 * size_));
  }

  void unsettle(std::span<const Var> variables) {
    for (const Var each : variables) {
      if (is_query(each) && std::exchange(settled_[each], 0) != 0) pending_.push_back(each);
    }
  }

  std::vector<Attempt> choose_round() {
    // Each round reads the whole model once or, for an estimate, many times.
    const std::size_t count =
        std::max<std::size_t>(2, room_for_blocks() * (scorer_.exact() ? 1 : 4));
    std::vector<Attempt> round;
    for (; !pending_.empty() && round.size() < std::min(count, ramp_); pending_.pop_back()) {
      if (settled_[pending_.back()] != 0) continue;
      Attempt& attempt = round.emplace_back();
      attempt.ball = grow_ball(scorer_, pending_.back(), static_cast<std::size_t>(size_), random_);
      for (const Var each : inner(attempt.ball, 3)) settled_[each] = 1;
    }
    ramp_ = std::min(2 * ramp_, 2 * count);
    return round;
  }

  Block block_around(std::vector<Var> ball, Budget& own) {
    const auto query = [&](Var each) { return is_query(each); };
    if (scorer_.exact()) {
      std::vector<Var> maximised;
      std::ranges::copy_if(ball, std::back_inserter(maximised), query);
      auto block = closure(scorer_, maximised, std::max(aim_ / 8, kLongestPaths));
      if (block) return std::move(*block);
    }
    // Near the boundary, held states would mislead the query's variables.
    ball.erase(std::remove_if(ball.begin() + std::ssize(inner(ball, 2)), ball.end(), query),
               ball.end());
    return window(scorer_, std::move(ball), states_, own);
  }

  // A driven variable pays `penalty` for keeping its state.
  void solve(std::vector<Attempt>& round, double penalty) {
    scorer_.value();
    if (states_.empty()) states_ = scorer_.likely_states();
    const double wanted = kBytesPerEntry * (aim_ + kLongestPaths + kVariableWork * size_);
    parallel_subproblems(budget_, round.size(), wanted, [&](std::size_t index, Budget& own) {
      own.check();
      Attempt& attempt = round[index];
      Block block = block_around(attempt.ball, own);
      Assignment states;
      for (const Var variable : block.variables) {
        if (std::ranges::count(attempt.driven, variable) != 0) {
          const auto table = block.problem.model.new_factor({{static_cast<Var>(states.size())}});
          std::ranges::fill(table, 0);
          table[states_[variable]] = -penalty;
        }
        states.push_back(states_[variable]);
      }
      const BlockAnswer answer = solve_block(block.problem, states, aim_, own);
      for (std::size_t each = 0; each < states.size(); ++each) {
        if (is_query(block.variables[each]) && answer.states[each] != states[each]) {
          attempt.move.push_back({block.variables[each], answer.states[each]});
        }
      }
      attempt.work = answer.work;
      attempt.size = states.size();
    });
    for (const Attempt& attempt : round) work_ += attempt.work + kVariableWork * attempt.size;
  }

  void adapt_size(std::span<const Attempt> round) {
    double excess = 0;
    for (const Attempt& attempt : round)
      excess += std::log2((attempt.work + 1) / aim_) / round.size();
    const double largest = std::min<double>(scorer_.model().variable_count(), kLargestBall);
    size_ = std::clamp(size_ * std::exp2(std::clamp(-excess / 12, -0.4, 0.4)), 1.0, largest);
  }

  bool take_each(LocalSearch& search, std::span<const Attempt> round) {
    bool gained = false;
    for (const Attempt& attempt : round) {
      if (attempt.move.empty() || !search.attempt(attempt.move)) continue;
      gained = true;
      unsettle(inner(attempt.ball, 2));
    }
    return gained;
  }

  // An estimate costs a run of belief propagation, so moves that keep apart share one verdict.
  bool take_together(LocalSearch& search, std::span<const Attempt> round) {
    Move moves;
    std::vector<Var> around;
    std::unordered_set<Var> moved;
    for (const Attempt& attempt : round) {
      const auto has_moved = [&](Var each) { return moved.contains(each); };
      if (attempt.move.empty() || std::ranges::any_of(attempt.ball, has_moved)) continue;
      for (const Change& change : attempt.move) moved.insert(moves.emplace_back(change).variable);
      std::ranges::copy(attempt.ball, std::back_inserter(around));
    }
    if (moves.empty() || !search.attempt(moves)) return false;
    unsettle(around);
    return true;
  }

  Scorer& scorer_;
  double aim_;
  Random random_;
  Budget& budget_;
  double size_ = 16;      // of a ball
  std::size_t ramp_ = 2;  // rounds start short, while the size is still a guess
  double work_ = 0;
  std::vector<std::uint8_t> settled_;
  std::vector<Var> pending_;
  Assignment states_;  // the incumbent's, with likely ones for the sums; empty when out of date
};

}  // namespace summax::marginal
