// A simpler model whose assignments stand for some of a source's, with equal scores but for
// `offset`.
#pragma once

#include <optional>
#include <ranges>
#include <span>
#include <vector>

#include "summax/model/condition.hpp"

namespace summax {

// Under `kept`, a variable that has one state left stays, so that queries and orders still apply.
enum class Numbering : std::uint8_t { compact, kept };

// Built by saying what each source variable becomes, and then calling finish().
class Reduction {
 public:
  Reduction(const Model& source, Budget& budget)
      : source_(&source), budget_(&budget), parts_(source.variable_count()) {}
  // A finished one with the same variables, each whole or with its state 0 alone.
  Reduction(const Model& source, Model model, AccurateSum taken = {})
      : offset(taken), source_(&source), model_(std::move(model)) {
    for (Var each = 0; each < source.variable_count(); ++each) parts_.push_back({each, kNoState});
  }

  void fix(Var variable, State state) { parts_[variable] = {kNoVar, state}; }
  // The variable lives on, whole, as the model's next one.
  void keep(Var variable) {
    parts_[variable] = {model_.add_variable(source_->states(variable)), kNoState};
  }
  // The variable lives on with just `states`.
  void keep(Var variable, std::span<const State> states, Numbering numbering) {
    assert(!states.empty());
    if (states.size() == 1 && numbering == Numbering::compact) {
      fix(variable, states[0]);
    } else if (std::ssize(states) == source_->states(variable)) {
      keep(variable);
    } else {
      parts_[variable] = {model_.add_variable(std::ssize(states)), store(states)};
    }
  }
  // The variable takes `states[s]` whenever `leader`, which was kept whole, takes s.
  void follow(Var variable, Var leader, std::span<const State> states) {
    parts_[variable] = {parts_[leader].variable, store(states)};
  }

  void finish() { finish(std::views::iota(FactorId{0}, source_->factor_count())); }
  // `factors` lists all of the source's, in the order that they are to have.
  void finish(const auto& factors) {
    Rewriter rewriter(*source_, model_, budget_);
    const auto substitute = [&](Var variable) {
      const Substitution part = substitution(variable);
      const bool fixed = part.variable == kNoVar || model_.states(part.variable) == 1;
      return fixed ? Substitution::fixed(part.source_state(0)) : part;
    };
    for (const FactorId id : factors) rewriter.copy(id, substitute);
    budget_->spend(static_cast<double>(model_.stored_entries()));
  }

  [[nodiscard]] const Model& source() const { return *source_; }
  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] Substitution substitution(Var variable) const {
    const Part part = parts_[variable];
    if (part.variable == kNoVar) return Substitution::fixed(part.detail);
    return Substitution::of(part.variable,
                            part.detail == kNoState ? nullptr : &states_[part.detail]);
  }

  [[nodiscard]] Assignment lift(std::span<const State> reduced) const {
    assert(std::ssize(reduced) == model_.variable_count());
    Assignment assignment(parts_.size());
    for (Var variable = 0; variable < std::ssize(parts_); ++variable) {
      const Substitution part = substitution(variable);
      assignment[variable] =
          part.source_state(part.variable == kNoVar ? 0 : reduced[part.variable]);
    }
    return assignment;
  }

  // For an array over all states. Those that were dropped get 0.
  [[nodiscard]] std::vector<double> lift_marginals(std::span<const double> reduced) const {
    std::vector<double> all(source_->total_states(), 0);
    for (Var variable = 0; variable < std::ssize(parts_); ++variable) {
      const Substitution part = substitution(variable);
      assert(part.variable != kNoVar);
      for (State state = 0; state < model_.states(part.variable); ++state) {
        all[source_->first_state(variable) + part.source_state(state)] =
            reduced[model_.first_state(part.variable) + state];
      }
    }
    return all;
  }

  // The inverse of lift, where there is one; a state that was dropped becomes the last one kept.
  [[nodiscard]] Assignment project(std::span<const State> assignment) const {
    if (assignment.empty()) return {};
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

  [[nodiscard]] double lift_score(double score) const {
    return (AccurateSum(offset) += score).value();
  }

  AccurateSum offset;  // what each score lacks, where large entries were taken out
  double doubt = 0;    // the most by which the log of any sum differs from the source's

 private:
  struct Part {
    Var variable;
    std::int32_t detail;  // the fixed state, a place in states_, or kNoState if kept whole
  };

  std::int32_t store(std::span<const State> states) {
    states_.insert(states_.end(), states.begin(), states.end());
    return static_cast<std::int32_t>(states_.size() - states.size());
  }

  const Model* source_;
  Budget* budget_ = nullptr;
  Model model_;
  std::vector<Part> parts_;
  std::vector<State> states_;
};

// Keeps just the states for which `wanted(variable, state)` holds. Nothing unless that removes the
// share `worth` of them.
std::optional<Reduction> restricted(const Model& model, double worth, Budget& budget, auto wanted,
                                    Numbering numbering = Numbering::compact) {
  Reduction reduction(model, budget);
  std::vector<State> kept;
  for (Var variable = 0; variable < model.variable_count(); ++variable) {
    kept.clear();
    for (State state = 0; state < model.states(variable); ++state) {
      if (wanted(variable, state)) kept.push_back(state);
    }
    reduction.keep(variable, kept, numbering);
  }
  if (reduction.model().total_states() > (1 - worth) * model.total_states()) return {};
  reduction.finish();
  return reduction;
}

}  // namespace summax
