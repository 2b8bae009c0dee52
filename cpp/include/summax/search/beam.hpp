// Breadth-first branch and bound down the bucket tree, with mini-bucket messages as the bound.
// A choice of state loses what it takes off that bound. Paths that agree on a separator are merged,
// and those that lose more than the allowance are dropped, so the search is a sparse elimination.
// If no level overflows the beam it misses nothing within the allowance.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "summax/base/key_index.hpp"
#include "summax/base/parallel.hpp"
#include "summax/eliminate/buckets.hpp"
#include "summax/search/contexts.hpp"

namespace summax {

class BeamSearch {
 public:
  // Keeps the best choice in each context, and the others within `margin` of it, which may be
  // negative. The model must be connected.
  BeamSearch(const Model& model, const BucketPlan& tree, const Buckets& buckets, double allowance,
             double margin, std::size_t width, Budget& budget)
      : model_(model),
        tree_(tree),
        buckets_(buckets),
        allowance_(allowance),
        margin_(margin),
        width_(width),
        budget_(budget) {
    search();
  }

  [[nodiscard]] bool found() const { return root_ != kDead; }
  [[nodiscard]] double choices() const { return choices_; }
  // No assignment that the beam cut off has a computed score above this.
  [[nodiscard]] double bound_on_missed() const { return buckets_.value() - least_cut_; }

  // What was found, in the form that TieJudge reads.
  [[nodiscard]] std::uint64_t key(Var /*variable*/, std::int32_t choice, std::size_t nth,
                                  const Assignment& /*assignment*/) const {
    return choice < 0 ? root_ : children_[choice][nth];
  }
  void for_each_choice(Var /*variable*/, std::uint64_t key, Assignment& /*assignment*/,
                       auto visit) const {
    for (std::size_t choice = states_.start(key); choice < states_.start(key + 1); ++choice) {
      visit(states_.items()[choice], static_cast<std::int32_t>(choice));
    }
  }

 private:
  using Id = std::int32_t;
  static constexpr Id kDead = -1;
  static constexpr std::size_t kChunk = 1024;

  struct Choice {
    Id row;
    State state;
    double loss;  // its own, and that of the subtrees below it that are finished
  };
  struct Outcome {
    double loss = kInfinity;
    Id node = kDead;
  };
  struct Level {
    Var variable;
    Contexts contexts;
    Buffer<double> above;  // by row: the least loss outside this subtree
    Buffer<Choice> choices{};
    std::vector<Var> children{};
    std::vector<Buffer<Id>> links{};  // by child and choice: its row there, and later its node
    double bytes = 0;
  };

  void search() {
    std::vector<Level> path;
    path.push_back({tree_.order().back(), Contexts({}, 1), {0.0}});
    open(path.back());
    while (true) {
      budget_.check();
      Level& level = path.back();
      if (level.links.size() < level.children.size() && !level.choices.empty()) {
        path.push_back(descend(level));
        open(path.back());
        continue;
      }
      const std::vector<Outcome> outcomes = close(level);
      path.pop_back();
      if (path.empty()) {
        root_ = outcomes[0].node;
        return;
      }
      absorb(path.back(), outcomes);
    }
  }

  void account(Level& level) {
    const double bytes = level.contexts.bytes() + 8.0 * level.above.size() +
                         (sizeof(Choice) + 4.0 * level.children.size()) * level.choices.size();
    memory_.grow(bytes - std::exchange(level.bytes, bytes));
  }

  // For the arrays that every level reuses, which keep the size of the widest.
  void reserve_scratch(std::size_t candidates) {
    const double bytes = 24.0 * candidates + 90.0 * std::min(candidates, width_);
    if (bytes > scratch_bytes_) memory_.grow(bytes - std::exchange(scratch_bytes_, bytes));
  }

  // Lists the choices that stay within the allowance and the beam.
  void open(Level& level) {
    const std::size_t rows = level.contexts.rows();
    const std::size_t states = model_.states(level.variable);
    reserve_scratch(rows * states);
    losses_.resize(rows * states);
    parallel_chunks(budget_, rows, kChunk,
                    [&](std::size_t begin, std::size_t end) { measure(level, begin, end); });
    totals_.clear();
    for (std::size_t at = 0; at < losses_.size(); ++at) {
      const double total = level.above[at / states] + losses_[at];
      if (total <= allowance_) totals_.push_back(total);
    }
    double limit = allowance_;
    auto room_at_limit = std::ssize(totals_);
    if (totals_.size() > width_) {
      const auto first_cut = totals_.begin() + static_cast<std::ptrdiff_t>(width_);
      std::ranges::nth_element(totals_, first_cut);
      limit = *first_cut;
      room_at_limit = std::count(totals_.begin(), first_cut, limit);
      least_cut_ = std::min(least_cut_, limit);
    }
    level.choices.reserve(std::min(totals_.size(), width_));
    for (std::size_t row = 0, at = 0; row < rows; ++row) {
      for (std::size_t state = 0; state < states; ++state, ++at) {
        const double total = level.above[row] + losses_[at];
        if (total < limit || (total == limit && room_at_limit-- > 0)) {
          level.choices.push_back({static_cast<Id>(row), static_cast<State>(state), losses_[at]});
        }
      }
    }
    choices_ += static_cast<double>(level.choices.size());
    tree_.for_each_child(level.variable, [&](Var child) { level.children.push_back(child); });
    // Subtrees that end early in the order tend to be small, and their losses prune the large one.
    std::ranges::reverse(level.children);
    account(level);
  }

  void measure(const Level& level, std::size_t begin, std::size_t end) {
    const std::size_t states = model_.states(level.variable);
    std::array<std::uint32_t, kChunk> scratch;
    const std::span positions(scratch.data(), end - begin);
    double* losses = losses_.data() + begin * states;
    std::fill_n(losses, positions.size() * states, 0.0);
    const auto add = [&](std::span<const Var> scope, const auto& table, double sign) {
      const auto stride = level.contexts.locate(model_, scope, level.variable, begin, positions);
      for (std::size_t row = 0; row < positions.size(); ++row) {
        for (std::size_t state = 0; state < states; ++state) {
          losses[row * states + state] += sign * table[positions[row] + state * stride];
        }
      }
    };
    // Two infinities give NaN, which no comparison lets through.
    for (const auto id : buckets_.plan().parts(level.variable)) {
      add(buckets_.message(id).scope, buckets_.message(id).table, 1);
    }
    for (const auto id : buckets_.plan().messages_into(level.variable)) {
      add(buckets_.message(id).scope, buckets_.message(id).table, -1);
    }
    for (const FactorId id : tree_.factors(level.variable)) {
      add(model_.scope(id), model_.factor(id), -1);
    }
  }

  // Merges the choices on the next child's separator.
  Level descend(Level& level) {
    const Var child = level.children[level.links.size()];
    const auto separator = tree_.separator(child);
    const bool hashed = entry_count(model_, separator) >= 0x1p63;
    const std::size_t count = level.choices.size();
    budget_.require(2.0 * separator.size() * count);
    keys_.resize(level.contexts.rows());
    const auto locate = [&](std::size_t begin, std::size_t end) {
      const auto keys = std::span(keys_).subspan(begin, end - begin);
      return level.contexts.locate(model_, separator, level.variable, begin, keys, hashed);
    };
    parallel_chunks(budget_, keys_.size(), kChunk, locate);
    const std::uint64_t stride = locate(0, 0);
    const auto key_of = [&](const Choice& choice) {
      return keys_[choice.row] + stride * choice.state;
    };

    Buffer<Id>& rows = level.links.emplace_back(count);
    Buffer<double> above;
    firsts_.clear();
    merged_.reset(count);
    for (std::size_t at = 0; at < count; ++at) {
      if (at % 65536 == 65535) budget_.check();
      merged_.prefetch(key_of(level.choices[std::min(at + 16, count - 1)]));
      const Choice& choice = level.choices[at];
      const Id row = rows[at] = merged_.insert(key_of(choice), [&](Id known) {
        return !hashed || std::ranges::all_of(separator, [&](Var variable) {
          return state_of(level, choice, variable) == state_of(level, firsts_[known], variable);
        });
      });
      if (row == std::ssize(firsts_)) {
        firsts_.push_back(choice);
        above.push_back(kInfinity);
      }
      above[row] = std::min(above[row], level.above[choice.row] + choice.loss);
    }
    Level below{child, gathered(level, separator), std::move(above)};
    if (level.links.size() == level.children.size()) level.contexts = {};
    account(level);
    return below;
  }

  static State state_of(const Level& level, const Choice& choice, Var variable) {
    return variable == level.variable ? choice.state : level.contexts.column(variable)[choice.row];
  }

  Contexts gathered(const Level& level, std::span<const Var> separator) {
    Contexts contexts(separator, firsts_.size());
    parallel_chunks(budget_, firsts_.size(), 2 * kChunk, [&](std::size_t begin, std::size_t end) {
      const Choice* firsts = firsts_.data();
      for (const Var variable : separator) {
        Contexts::Cell* cells = contexts.column(variable);
        if (variable == level.variable) {
          for (std::size_t row = begin; row < end; ++row) cells[row] = firsts[row].state;
        } else {
          const Contexts::Cell* source = level.contexts.column(variable);
          for (std::size_t row = begin; row < end; ++row) cells[row] = source[firsts[row].row];
        }
      }
    });
    return contexts;
  }

  // Charges each choice with what its latest child lost, and drops those that are now over.
  void absorb(Level& level, const std::vector<Outcome>& outcomes) const {
    std::size_t kept = 0;
    for (std::size_t at = 0; at < level.choices.size(); ++at) {
      Choice choice = level.choices[at];
      const Outcome& outcome = outcomes[level.links.back()[at]];
      choice.loss += outcome.loss;
      if (outcome.node == kDead || level.above[choice.row] + choice.loss > allowance_) continue;
      level.links.back()[at] = outcome.node;
      for (Buffer<Id>& links : level.links) links[kept] = links[at];
      level.choices[kept++] = choice;
    }
    level.choices.resize(kept);
  }

  // Makes a node of each row that has a choice left.
  std::vector<Outcome> close(const Level& level) {
    std::vector<Outcome> outcomes(level.above.size());
    for (const Choice& choice : level.choices) {
      outcomes[choice.row].loss = std::min(outcomes[choice.row].loss, choice.loss);
    }
    Id served = kDead;
    const double before = 2.0 * (states_.bytes() + children_.bytes());
    for (std::size_t at = 0; at < level.choices.size(); ++at) {
      const Choice& choice = level.choices[at];
      const double least = outcomes[choice.row].loss;
      if (choice.loss <= least + margin_ || (choice.loss == least && choice.row != served)) {
        served = choice.row;
        states_.push(choice.state);
        for (auto links = level.links.rbegin(); links != level.links.rend(); ++links) {
          children_.push((*links)[at]);
        }
        children_.close();
      }
      if (at + 1 == level.choices.size() || level.choices[at + 1].row != choice.row) {
        outcomes[choice.row].node = static_cast<Id>(states_.size());
        states_.close();
      }
    }
    memory_.grow(2.0 * (states_.bytes() + children_.bytes()) - before - level.bytes);
    return outcomes;
  }

  const Model& model_;
  const BucketPlan& tree_;
  const Buckets& buckets_;
  double allowance_;
  double margin_;
  std::size_t width_;
  Budget& budget_;
  Budget::Reservation memory_{budget_, 0};
  double choices_ = 0;
  double scratch_bytes_ = 0;
  double least_cut_ = kInfinity;
  Id root_ = kDead;
  Lists<State> states_;  // by node, one for each kept choice
  Lists<Id> children_;   // by kept choice, in the bucket tree's order
  Buffer<double> losses_;
  Buffer<double> totals_;
  Buffer<std::uint64_t> keys_;
  Buffer<Choice> firsts_;
  KeyIndex merged_;
};

}  // namespace summax
