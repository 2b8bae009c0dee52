// Who touches whom in a model: factors by variable, neighbours, and connected components.
#pragma once

#include <algorithm>
#include <cstdint>

#include "summax/base/disjoint_sets.hpp"
#include "summax/base/lists.hpp"
#include "summax/base/pacer.hpp"
#include "summax/model/model.hpp"

namespace summax {

class FactorGraph {
 public:
  // The model must outlive it. With a budget it is charged to that, and may throw LimitReached.
  explicit FactorGraph(const Model& model, Budget* budget = nullptr)
      : model_(model),
        memory_(budget, kBytesPerFactor * model.factor_count()),
        factors_(Lists<FactorId>::grouped(model.variable_count(), [&](auto emit) {
          for (FactorId id = 0; id < model.factor_count(); ++id) {
            for (const Var variable : model.scope(id)) emit(variable, id);
          }
        })) {}

  [[nodiscard]] const Model& model() const { return model_; }
  // In rising order.
  [[nodiscard]] std::span<const FactorId> factors_of(Var variable) const {
    return factors_[variable];
  }

  [[nodiscard]] std::vector<FactorId> factors_around(std::span<const Var> variables) const {
    return union_over(variables, [&](Var each) { return factors_of(each); });
  }

  // Meets a neighbour once for each factor that it shares, and the variable itself too.
  void for_each_neighbour(Var variable, auto visit) const {
    for (const FactorId id : factors_of(variable)) {
      for (const Var other : model_.scope(id)) visit(other);
    }
  }
  // For each variable of at least `fewest_states`, the others that share a factor with it.
  [[nodiscard]] Lists<Var> neighbours(State fewest_states = 1, Budget* budget = nullptr) const {
    Lists<Var> lists;
    std::vector<Var> seen_from(model_.variable_count(), kNoVar);
    Pacer pace(budget);
    for (Var variable = 0; variable < model_.variable_count(); lists.close(), ++variable) {
      pace();
      if (model_.states(variable) < fewest_states) continue;
      seen_from[variable] = variable;
      for_each_neighbour(variable, [&](Var other) {
        const bool fresh = std::exchange(seen_from[other], variable) != variable;
        if (fresh && model_.states(other) >= fewest_states) lists.push(other);
      });
    }
    return lists;
  }

 private:
  static constexpr double kBytesPerFactor = 12;

  const Model& model_;
  Budget::Reservation memory_;
  Lists<FactorId> factors_;
};

// The connected components of the variables for which `keep` holds, the others being taken away.
// Each is in rising order.
Lists<Var> components_of(const Model& model, auto keep) {
  DisjointSets sets(model.variable_count());
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    Var previous = kNoVar;
    for (const Var variable : model.scope(id)) {
      if (!keep(variable)) continue;
      if (previous != kNoVar) sets.join(previous, variable);
      previous = variable;
    }
  }
  Buffer<std::int32_t> group(model.variable_count());
  std::int32_t groups = 0;
  for (Var each = 0; each < model.variable_count(); ++each) {
    if (keep(each)) group[each] = sets.find(each) == each ? groups++ : group[sets.find(each)];
  }
  return Lists<Var>::grouped(groups, [&](auto emit) {
    for (Var each = 0; each < model.variable_count(); ++each) {
      if (keep(each)) emit(group[each], each);
    }
  });
}

// Those of the variables that have a choice of states.
inline Lists<Var> free_components_of(const Model& model) {
  return components_of(model, [&](Var variable) { return model.states(variable) > 1; });
}

// True if there are several variables, and all have a choice and hang together.
inline bool is_connected(const Model& model) {
  const Lists<Var> pieces = free_components_of(model);
  return model.variable_count() > 1 && !pieces.empty() &&
         std::ssize(pieces[0]) == model.variable_count();
}

}  // namespace summax
