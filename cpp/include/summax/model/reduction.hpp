// A smaller model whose assignments stand for some of a source model's, with equal scores.
#pragma once

#include <algorithm>
#include <ranges>
#include <span>
#include <vector>

#include "summax/model/condition.hpp"

namespace summax {

// Built by saying what each source variable becomes, and then calling finish().
class Reduction {
 public:
  Reduction(const Model& source, Budget& budget)
      : source_(source), budget_(&budget), parts_(source.variable_count()) {}

  void fix(Var variable, State state) { parts_[variable] = {kNoVar, state}; }
  // The variable lives on, whole, as the model's next one.
  void keep(Var variable) {
    parts_[variable] = {model_.add_variable(source_.states(variable)), kNoState};
  }
  // The variable lives on with just `states`.
  void keep(Var variable, std::span<const State> states) {
    if (states.size() == 1) {
      fix(variable, states[0]);
    } else if (std::ssize(states) == source_.states(variable)) {
      keep(variable);
    } else {
      parts_[variable] = {model_.add_variable(std::ssize(states)), store(states)};
    }
  }
  // The variable takes `states[s]` whenever `leader`, which was kept whole, takes s.
  void follow(Var variable, Var leader, std::span<const State> states) {
    parts_[variable] = {parts_[leader].variable, store(states)};
  }

  void finish() { finish(std::views::iota(FactorId{0}, source_.factor_count())); }
  // `factors` lists all of the source's, in the order that they are to have.
  template <class Factors>
  void finish(const Factors& factors) {
    Rewriter rewriter(source_, model_, budget_);
    for (const FactorId id : factors)
      rewriter.copy(id, [&](Var variable) { return substitution(variable); });
  }

  [[nodiscard]] const Model& source() const { return source_; }
  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] Substitution substitution(Var variable) const {
    const Part part = parts_[variable];
    if (part.variable == kNoVar) return Substitution::fixed(part.detail);
    return Substitution::of(part.variable,
                            part.detail == kNoState ? nullptr : &states_[part.detail]);
  }

  [[nodiscard]] Assignment lift(std::span<const State> reduced) const {
    Assignment assignment(parts_.size());
    for (Var variable = 0; variable < std::ssize(parts_); ++variable) {
      const Substitution part = substitution(variable);
      assignment[variable] =
          part.source_state(part.variable == kNoVar ? 0 : reduced[part.variable]);
    }
    return assignment;
  }

  // The inverse of lift, where there is one; a state that was dropped becomes the last one kept.
  [[nodiscard]] Assignment project(std::span<const State> assignment) const {
    Assignment reduced(model_.variable_count());
    for (Var variable = 0; variable < std::ssize(parts_); ++variable) {
      const Substitution part = substitution(variable);
      if (part.variable == kNoVar) continue;
      State& state = reduced[part.variable] = 0;
      const State last = model_.states(part.variable) - 1;
      while (state < last && part.source_state(state) != assignment[variable]) ++state;
    }
    return reduced;
  }

 private:
  struct Part {
    Var variable;
    std::int32_t detail;  // the fixed state, a place in states_, or kNoState if kept whole
  };

  std::int32_t store(std::span<const State> states) {
    states_.insert(states_.end(), states.begin(), states.end());
    return static_cast<std::int32_t>(states_.size() - states.size());
  }

  const Model& source_;
  Budget* budget_;
  Model model_;
  std::vector<Part> parts_;
  std::vector<State> states_;
};

}  // namespace summax
