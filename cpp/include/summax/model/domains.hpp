// Generalised arc consistency: a state stays possible while every factor on its variable has an
// allowed entry for it among possible states. No assignment of finite score is ever lost.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <vector>

#include "summax/base/budget.hpp"
#include "summax/model/factor_graph.hpp"

namespace summax {

class Domains {
 public:
  // Every state starts possible; call propagate().
  explicit Domains(const Model& model)
      : model_(&model),
        possible_(model.total_states(), 1),
        counts_(model.variable_count()),
        queued_(model.factor_count(), 0) {
    for (Var variable = 0; variable < model.variable_count(); ++variable) {
      counts_[variable] = model.states(variable);
    }
    std::span<const double> scanned;
    bool forbids = false;
    for (FactorId id = 0; id < model.factor_count(); ++id) {
      const std::span<const double> table = model.factor(id).table;
      if (table.data() != scanned.data() || table.size() != scanned.size()) {
        forbids = std::ranges::count(scanned = table, kForbidden) > 0;
      }
      if (forbids) enqueue(id);
    }
    constraints_ = Incidence::grouped(model.variable_count(), [&](auto emit) {
      for (const FactorId id : queue_) {
        for (const Var variable : model.scope(id)) emit(variable, id);
      }
    });
  }

  [[nodiscard]] bool possible(Var variable, State state) const {
    return possible_[model_->first_state(variable) + state] != 0;
  }
  [[nodiscard]] State count(Var variable) const { return counts_[variable]; }

  void forbid(Var variable, State state) {
    if (!possible(variable, state)) return;
    possible_[model_->first_state(variable) + state] = 0;
    empty_ += --counts_[variable] == 0 ? 1 : 0;
    trail_.emplace_back(variable, state);
  }
  void assign(Var variable, State state) {
    for (State other = 0; other < model_->states(variable); ++other) {
      if (other != state) forbid(variable, other);
    }
  }

  // False proves that no possible assignment is left.
  bool propagate(Budget& budget) {
    bool alive = empty_ == 0;
    for (wake(-1); !queue_.empty(); queue_.pop_front()) {
      const FactorId id = queue_.front();
      queued_[id] = 0;
      alive = alive && revise(id, budget);
      wake(id);
    }
    return alive;
  }

  // The number of states forbidden so far. undo() returns to one taken after a propagation.
  [[nodiscard]] std::size_t removed() const { return trail_.size(); }
  void undo(std::size_t removed) {
    for (; trail_.size() > removed; trail_.pop_back()) {
      const auto [variable, state] = trail_.back();
      possible_[model_->first_state(variable) + state] = 1;
      empty_ -= counts_[variable]++ == 0 ? 1 : 0;
    }
    woken_ = std::min(woken_, removed);
  }

 private:
  void enqueue(FactorId id) {
    if (std::exchange(queued_[id], 1) == 0) queue_.push_back(id);
  }
  void wake(FactorId cause) {
    for (Var previous = kNoVar; woken_ < trail_.size(); ++woken_) {
      if (std::exchange(previous, trail_[woken_].first) == trail_[woken_].first) continue;
      for (const FactorId id : constraints_[previous]) {
        if (id != cause) enqueue(id);
      }
    }
  }

  bool revise(FactorId id, Budget& budget) {
    const Factor factor = model_->factor(id);
    std::size_t states = 0;
    for (const Var variable : factor.scope) states += model_->states(variable);
    supported_.assign(states, 0);
    if (!mark(factor.scope, factor.table, supported_.data(), budget)) return false;
    const std::uint8_t* supported = supported_.data();
    for (const Var variable : factor.scope) {
      for (State state = 0; state < model_->states(variable); ++state) {
        if (*supported++ == 0) forbid(variable, state);
      }
    }
    return true;
  }

  // Flags the states of `scope` that an allowed entry uses, and says whether there is one.
  bool mark(std::span<const Var> scope, std::span<const double> table, std::uint8_t* supported,
            Budget& budget) {
    if (scope.empty()) return table[0] != kForbidden;
    const State states = model_->states(scope[0]);
    unchecked_ += states;
    if (unchecked_ > 250'000) {
      unchecked_ = 0;
      budget.check();
    }
    const std::size_t slice = table.size() / states;
    bool any = false;
    for (State state = 0; state < states; ++state) {
      if (!possible(scope[0], state)) continue;
      if (mark(scope.subspan(1), table.subspan(state * slice, slice), supported + states, budget)) {
        supported[state] = 1;
        any = true;
      }
    }
    return any;
  }

  const Model* model_;
  Incidence constraints_;  // only factors with a forbidden entry can remove a state
  std::vector<std::uint8_t> possible_;
  std::vector<State> counts_;
  Var empty_ = 0;
  std::vector<std::pair<Var, State>> trail_;
  std::size_t woken_ = 0;  // the trail up to here has had its factors queued
  std::deque<FactorId> queue_;
  std::vector<std::uint8_t> queued_;
  std::vector<std::uint8_t> supported_;
  std::int32_t unchecked_ = 0;
};

}  // namespace summax
