// Smaller models made by fixing, restricting or merging variables.
// Entries are copied and never added up, so scores and ties stay exactly those of the source.
#pragma once

#include <algorithm>
#include <map>
#include <span>
#include <vector>

#include "summax/base/pacer.hpp"
#include "summax/model/factor_graph.hpp"
#include "summax/model/table.hpp"

namespace summax {

// What a source variable becomes: the fixed `state`, or a function of the target's `variable`.
struct Substitution {
  Var variable = kNoVar;
  State state = 0;
  const State* source_states = nullptr;  // by target state; null for the identity

  static Substitution fixed(State state) { return {kNoVar, state, nullptr}; }
  static Substitution of(Var variable, const State* source_states = nullptr) {
    return {variable, 0, source_states};
  }
  [[nodiscard]] State source_state(State target_state) const {
    if (variable == kNoVar) return state;
    return source_states != nullptr ? source_states[target_state] : target_state;
  }
};

// Copies factors from one model into another under a change of variables.
class Rewriter {
 public:
  // With a budget, a copy that takes too long or outgrows the memory ends with LimitReached.
  Rewriter(const Model& source, Model& target, Budget* budget = nullptr)
      : source_(source), target_(target), budget_(budget), pace_(budget) {}

  void copy(FactorId id, auto substitute) {
    const Factor factor = source_.factor(id);
    substitutions_.clear();
    scope_.clear();
    bool unchanged = true;
    for (const Var variable : factor.scope) {
      const Substitution substitution = substitutions_.emplace_back(substitute(variable));
      const bool fresh =
          substitution.variable != kNoVar && std::ranges::count(scope_, substitution.variable) == 0;
      if (fresh) scope_.push_back(substitution.variable);
      unchanged = unchanged && fresh && substitution.source_states == nullptr;
    }
    const bool shared = factor.shared && (unchanged || factor.size() >= kWorthSharing);
    const auto store = [&] { return unchanged ? store_whole(factor) : store_slice(factor); };
    const auto recall = [&] {
      describe(factor, unchanged);
      if (pace_(key_.second.size())) budget_->require(target_.bytes());
      const auto [known, fresh] = shared_.try_emplace(key_);
      return fresh ? known->second = store() : known->second;
    };
    target_.attach(scope_, shared ? recall() : store(), factor.rounding, shared, factor.weight);
  }

 private:
  static constexpr std::size_t kWorthSharing = 64;  // entries, for a table that is sliced

  // Equal keys stand for equal copies.
  void describe(const Factor& factor, bool unchanged) {
    key_.first = factor.table.data();
    std::vector<State>& axes = key_.second;
    axes.clear();
    for (std::size_t axis = 0; !unchanged && axis < factor.arity(); ++axis) {
      const Substitution& substitution = substitutions_[axis];
      const State states =
          substitution.variable == kNoVar ? 1 : target_.states(substitution.variable);
      axes.push_back(std::ranges::find(scope_, substitution.variable) - scope_.begin());
      axes.push_back(states);
      for (State state = 0; state < states; ++state)
        axes.push_back(substitution.source_state(state));
    }
  }

  Model::TableId new_table(std::size_t size) {
    if (pace_(size)) budget_->require(target_.bytes() + sizeof(double) * size);
    return target_.new_table(size);
  }

  Model::TableId store_whole(const Factor& factor) {
    const Model::TableId table = new_table(factor.size());
    std::ranges::copy(factor.table, target_.entries(table, factor.size()).begin());
    return table;
  }

  Model::TableId store_slice(const Factor& factor) {
    slice_.reset(offset(factor, kNoVar, 0));
    for (const Var variable : scope_) {
      slice_.add_axis(target_.states(variable),
                      [&](State state) { return offset(factor, variable, state); });
    }
    const std::size_t size = target_.table_size(scope_);
    const Model::TableId table = new_table(size);
    double* next = target_.entries(table, size).data();
    slice_.for_each([&](std::size_t index) { *next++ = factor.table[index]; });
    return table;
  }

  // The part of a source position that the axes which follow `variable` contribute.
  [[nodiscard]] std::uint32_t offset(const Factor& factor, Var variable, State state) const {
    std::uint32_t position = 0;
    for (std::size_t axis = 0; axis < factor.arity(); ++axis) {
      position *= source_.states(factor.scope[axis]);
      if (substitutions_[axis].variable == variable)
        position += substitutions_[axis].source_state(state);
    }
    return position;
  }

  const Model& source_;
  Model& target_;
  Budget* budget_;
  Pacer pace_;
  std::pair<const double*, std::vector<State>> key_;
  std::map<decltype(key_), Model::TableId> shared_;
  std::vector<Substitution> substitutions_;
  std::vector<Var> scope_;
  Slice slice_;
};

// The model given `evidence`, which holds kNoState for unobserved variables. Variables keep their
// numbers; an observed one has the single state 0, and no one-state variable is in any scope.
inline Model observe(const Model& model, std::span<const State> evidence,
                     Budget* budget = nullptr) {
  Model observed = model.without_factors([&](Var each) { return evidence[each] != kNoState; });
  Rewriter rewriter(model, observed, budget);
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    rewriter.copy(id, [&](Var variable) {
      return observed.states(variable) > 1 ? Substitution::of(variable)
                                           : Substitution::fixed(std::max(evidence[variable], 0));
    });
  }
  return observed;
}

// The `factors` as a model over `variables` (in rising order, renumbered from 0), with every other
// variable held at its state in `assignment`.
inline Model extract(const Model& model, std::span<const FactorId> factors, Scope variables,
                     std::span<const State> assignment, Budget* budget = nullptr) {
  assert(std::ranges::is_sorted(variables));
  Model part;
  for (const Var variable : variables) part.add_variable(model.states(variable));
  Rewriter rewriter(model, part, budget);
  for (const FactorId id : factors) {
    rewriter.copy(id, [&](Var variable) {
      const Var place = place_in(variables, variable);
      return place < std::ssize(variables) && variables[place] == variable
                 ? Substitution::of(place)
                 : Substitution::fixed(assignment[variable]);
    });
  }
  return part;
}

// With just the factors that touch `variables`, and at no more cost.
inline Model extract(const FactorGraph& graph, Scope variables, std::span<const State> assignment,
                     Budget* budget = nullptr) {
  return extract(graph.model(), graph.factors_around(variables), variables, assignment, budget);
}

}  // namespace summax
