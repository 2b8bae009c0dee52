// Simulated annealing, for good assignments of models too dense for any exact neighbourhood.
#pragma once

#include <array>
#include <cmath>
#include <vector>

#include "summax/base/random.hpp"
#include "summax/dual/dual.hpp"

namespace summax {

// Keeps, for each state of each variable, its score given the others, so a refused move costs O(1).
class Annealer {
 public:
  // A dual before any update is just the scaled tables, with soft walls for forbidden entries.
  Annealer(const Terms& terms, Budget& budget) : model_(terms.model()), tables_(terms, budget) {
    const auto stride = [&](Slot slot) { return static_cast<int>(terms.fibres(slot).stride); };
    double updates = 0;
    for (Var variable = 0; variable < model_.variable_count(); ++variable) {
      for (const Slot slot : terms.slots(variable)) {
        const auto scope = terms.scope(slot.term);
        bool first = true;
        for (std::int32_t axis = 0; axis < std::ssize(scope); ++axis) {
          if (axis == slot.axis) continue;
          influences_.push({tables_.belief(slot.term), slot.term, stride(slot), scope[axis],
                            stride({slot.term, axis}), std::exchange(first, false)});
          updates += 3 + model_.states(scope[axis]);
        }
      }
      influences_.close();
    }
    sweep_work_ = 4.0 * model_.total_states() + 0.3 * updates;
    for (std::size_t at = 0; at < kDraws; ++at) exponentials_[at] = -std::log((at + 0.5) / kDraws);
  }

  // Roughly the nanoseconds of one sweep.
  [[nodiscard]] double sweep_work() const { return sweep_work_; }

  // The starting temperatures that suit the model, judged by what moves cost near `states`.
  std::pair<double, double> useful_heats(const Assignment& states) {
    const std::vector<double> scores = scores_at(states, positions_at(states));
    std::vector<double> costs{1};
    for (Var variable = 0; variable < model_.variable_count(); ++variable) {
      const auto own = model_.row(scores, variable);
      double least = kWall;
      for (const double score : own) {
        const double cost = std::abs(own[states[variable]] - score);
        if (cost > kNoCost) least = std::min(least, cost);
      }
      if (least < kWall) costs.push_back(least);
    }
    std::ranges::sort(costs);
    return {0.3 * costs[costs.size() / 10], costs[costs.size() * 4 / 5]};
  }

  // Cools from `heat` to almost nothing.
  Assignment run(Assignment states, double heat, std::int64_t sweeps, Random& random,
                 Budget& budget) {
    std::vector<std::int32_t> positions = positions_at(states);
    std::vector<double> scores = scores_at(states, positions);
    budget.spend(sweep_work_ * static_cast<double>(sweeps + kQuench));
    const auto check_every = static_cast<std::int64_t>(1 + 1e5 / sweep_work_);
    for (std::int64_t sweep = 1; sweep <= sweeps + kQuench; ++sweep) {
      if (sweep % check_every == 0) budget.check();
      const double progress = static_cast<double>(sweep) / static_cast<double>(sweeps);
      const double temperature = sweep > sweeps ? 0 : heat * std::pow(kCoolest, progress);
      for (Var variable = 0; variable < model_.variable_count(); ++variable) {
        if (variable % 16384 == 16383) budget.check();
        const State next = choose(&scores[model_.first_state(variable)], model_.states(variable),
                                  states[variable], temperature, random);
        if (next != states[variable]) move(variable, next, states, positions, scores);
      }
    }
    return states;
  }

 private:
  static constexpr std::size_t kDraws = 4096;
  static constexpr std::int64_t kQuench = 3;
  static constexpr double kCoolest = 0.15;
  static constexpr double kWall = 1e3;
  static constexpr double kNoCost = 1e-6;

  // How a variable bears on one other through one term.
  struct Influence {
    const float* table;
    Term term;
    std::int32_t own_stride;
    Var other;
    std::int32_t other_stride;
    bool first_of_term;
  };

  std::vector<std::int32_t> positions_at(const Assignment& states) const {
    std::vector<std::int32_t> positions(tables_.terms().count());
    for (Term term = 0; term < std::ssize(positions); ++term) {
      positions[term] =
          static_cast<std::int32_t>(model_.index(tables_.terms().scope(term), states));
    }
    return positions;
  }

  std::vector<double> scores_at(const Assignment& states, std::span<const std::int32_t> positions) {
    std::vector<double> scores(tables_.spare(0), tables_.spare(0) + model_.total_states());
    for (Term term = 0; term < std::ssize(positions); ++term) {
      const Scope scope = tables_.terms().scope(term);
      for (const Var variable : scope) {
        const auto stride =
            static_cast<std::int32_t>(Fibres::along(model_, scope, variable).stride);
        for (State state = 0; state < model_.states(variable); ++state) {
          scores[model_.first_state(variable) + state] +=
              tables_.belief(term)[positions[term] + (state - states[variable]) * stride];
        }
      }
    }
    return scores;
  }

  // One Metropolis proposal for each of the other states.
  State choose(const double* scores, State count, State current, double temperature,
               Random& random) const {
    const State start = current;
    for (State step = 1; step < count; ++step) {
      const State state = start + step - (start + step < count ? 0 : count);
      const double allowed = temperature * exponentials_[random.bits() % kDraws];
      if (scores[current] - scores[state] < allowed) current = state;
    }
    return current;
  }

  void move(Var variable, State next, Assignment& states, std::vector<std::int32_t>& positions,
            std::vector<double>& scores) const {
    const State change = next - std::exchange(states[variable], next);
    for (const Influence& link : influences_[variable]) {
      if (link.first_of_term) positions[link.term] += change * link.own_stride;
      const float* after =
          link.table + (positions[link.term] - states[link.other] * link.other_stride);
      const float* before = after - change * link.own_stride;
      double* score = &scores[model_.first_state(link.other)];
      for (State state = 0; state < model_.states(link.other); ++state) {
        score[state] +=
            double{after[state * link.other_stride]} - before[state * link.other_stride];
      }
    }
  }

  const Model& model_;
  Dual tables_;
  Lists<Influence> influences_;
  std::array<double, kDraws> exponentials_{};
  double sweep_work_ = 0;
};

}  // namespace summax
