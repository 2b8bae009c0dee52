// Generalised arc consistency: a state stays possible while every factor on its variable has an
// allowed entry for it among possible states. No assignment of finite score is ever lost.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <vector>

#include "summax/base/lists.hpp"
#include "summax/base/pacer.hpp"
#include "summax/model/table.hpp"

namespace summax {

class Domains {
 public:
  static constexpr double kBytesPerState = 9;  // once all are on the trail

  // Every state starts possible; call propagate(). It reads `grace` entries whatever the time.
  Domains(const Model& model, Budget& budget, std::size_t grace = 1 << 18)
      : model_(&model),
        budget_(&budget),
        pace_(&budget, grace),
        possible_(model.total_states(), 1),
        counts_(model.variable_count()),
        queued_(model.factor_count(), 0) {
    for (Var variable = 0; variable < model.variable_count(); ++variable) {
      counts_[variable] = model.states(variable);
    }
    for_each_measured(model, has_hard_zero, [&, id = 0](const Factor&, bool hard, double) mutable {
      if (hard) enqueue(id);
      ++id;
    });
    constraints_ = Lists<FactorId>::grouped(model.variable_count(), [&](auto emit) {
      for (const FactorId id : queue_) {
        for (const Var variable : model.scope(id)) emit(variable, id);
      }
    });
  }

  [[nodiscard]] bool has(Var variable, State state) const {
    return possible_[model_->first_state(variable) + state] != 0;
  }
  [[nodiscard]] State count(Var variable) const { return counts_[variable]; }
  // The best of a table's own entries, before its weight, among the possible states.
  [[nodiscard]] double best_entry(const Factor& factor) const {
    return best_entry(factor, [](std::size_t, double) {});
  }

  void remove(Var variable, State state) {
    if (!has(variable, state)) return;
    possible_[model_->first_state(variable) + state] = 0;
    empty_ += --counts_[variable] == 0 ? 1 : 0;
    trail_.emplace_back(variable, state);
  }
  // A choice that refute() can take back. Make it after a propagation.
  void decide(Var variable, State state) {
    decisions_.push_back({variable, state, mark()});
    for (State other = 0; other < model_->states(variable); ++other) {
      if (other != state) remove(variable, other);
    }
  }

  // False proves that no possible assignment is left. Throws LimitReached.
  bool propagate() {
    bool alive = empty_ == 0;
    for (wake(-1); !queue_.empty(); queue_.pop_front()) {
      const FactorId id = queue_.front();
      queued_[id] = 0;
      alive = alive && revise(id);
      wake(id);
    }
    return alive;
  }

  [[nodiscard]] std::span<const std::pair<Var, State>> removals() const { return trail_; }
  // The number of states removed so far.
  [[nodiscard]] std::size_t mark() const { return trail_.size(); }

  // Takes back the last decision and removes its state. Returns its variable, or kNoVar for none.
  Var refute() {
    if (decisions_.empty()) return kNoVar;
    const Decision last = decisions_.back();
    decisions_.pop_back();
    for (; trail_.size() > last.mark; trail_.pop_back()) {
      const auto [variable, state] = trail_.back();
      possible_[model_->first_state(variable) + state] = 1;
      empty_ -= counts_[variable]++ == 0 ? 1 : 0;
    }
    woken_ = std::min(woken_, last.mark);
    remove(last.variable, last.state);
    return last.variable;
  }

 private:
  struct Decision {
    Var variable;
    State state;
    std::size_t mark;
  };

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

  bool revise(FactorId id) {
    const Factor factor = model_->factor(id);
    supported_.assign(sum_over(factor.scope, [&](Var each) { return model_->states(each); }), 0);
    const auto note = [marks = supported_.data()](std::size_t place, double entry) {
      marks[place] |= entry > kForbidden ? 1 : 0;
    };
    if (pace_.is_due(factor.size())) budget_->check();
    if (best_entry(factor, note) == kForbidden) return false;
    const std::uint8_t* supported = supported_.data();
    for (const Var variable : factor.scope) {
      for (State state = 0; state < model_->states(variable); ++state) {
        if (*supported++ == 0) remove(variable, state);
      }
    }
    return true;
  }

  [[nodiscard]] double best_entry(const Factor& factor, auto note) const {
    const auto live = [&](Var variable, State state) { return has(variable, state); };
    return best_live_entry(*model_, factor.scope, factor.table, live, note);
  }

  const Model* model_;
  Budget* budget_;
  Pacer pace_;
  Lists<FactorId> constraints_;  // only factors with a forbidden entry can remove a state
  std::vector<std::uint8_t> possible_;
  std::vector<State> counts_;
  Var empty_ = 0;
  std::vector<std::pair<Var, State>> trail_;
  std::vector<Decision> decisions_;
  std::size_t woken_ = 0;  // the trail up to here has had its factors queued
  std::deque<FactorId> queue_;
  std::vector<std::uint8_t> queued_;
  std::vector<std::uint8_t> supported_;
};

}  // namespace summax
