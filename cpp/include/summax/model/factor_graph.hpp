// Who touches whom in a model: factors by variable, neighbours, and connected components.
#pragma once

#include <algorithm>
#include <cstdint>

#include "summax/base/disjoint_sets.hpp"
#include "summax/base/lists.hpp"
#include "summax/model/model.hpp"

namespace summax {

// For each variable, the factors that hold it, in rising order.
using Incidence = Lists<FactorId>;

inline Incidence incidence_of(const Model& model) {
  return Incidence::grouped(model.variable_count(), [&](auto emit) {
    for (FactorId id = 0; id < model.factor_count(); ++id) {
      for (const Var variable : model.scope(id)) emit(variable, id);
    }
  });
}

// For each variable, the others that share a factor with it, once each and in rising order.
inline Lists<Var> neighbours_of(const Model& model, const Incidence& incidence) {
  Lists<Var> neighbours;
  std::vector<Var> seen_from(model.variable_count(), kNoVar);
  for (Var variable = 0; variable < model.variable_count(); ++variable) {
    seen_from[variable] = variable;
    for (const FactorId id : incidence[variable]) {
      for (const Var other : model.scope(id)) {
        if (seen_from[other] != variable) neighbours.push(other);
        seen_from[other] = variable;
      }
    }
    neighbours.close();
    std::ranges::sort(neighbours[variable]);
  }
  return neighbours;
}

// The members of each set in rising order, among the first `count` for which `keep` holds.
// A set's smallest member must be kept if any is.
template <class Keep>
Lists<Var> members_of(DisjointSets& sets, Var count, Keep keep) {
  Buffer<std::int32_t> group(count);
  std::int32_t groups = 0;
  for (Var member = 0; member < count; ++member) {
    if (keep(member))
      group[member] = sets.find(member) == member ? groups++ : group[sets.find(member)];
  }
  return Lists<Var>::grouped(groups, [&](auto emit) {
    for (Var member = 0; member < count; ++member) {
      if (keep(member)) emit(group[member], member);
    }
  });
}

// The connected components of the variables for which `keep` holds, the others being taken away.
template <class Keep>
Lists<Var> components_of(const Model& model, Keep keep) {
  DisjointSets sets(model.variable_count());
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    Var previous = kNoVar;
    for (const Var variable : model.scope(id)) {
      if (!keep(variable)) continue;
      if (previous != kNoVar) sets.join(previous, variable);
      previous = variable;
    }
  }
  return members_of(sets, model.variable_count(), keep);
}

inline Lists<Var> components_of(const Model& model) {
  return components_of(model, [](Var) { return true; });
}

}  // namespace summax
