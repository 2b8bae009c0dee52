// Renumbers a model so that neighbours lie close in memory and its blocks can go to threads.
#pragma once

#include <cstdlib>
#include <optional>
#include <vector>

#include "summax/base/breadth_first.hpp"
#include "summax/model/reduction.hpp"

namespace summax {

// The share of the factors that reach across much of the numbering that `position` gives.
double share_scattered(const Model& model, auto position) {
  std::size_t scattered = 0;
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    const auto scope = model.scope(id);
    if (scope.size() < 2) continue;
    scattered +=
        std::abs(position(scope.front()) - position(scope.back())) > model.variable_count() / 16;
  }
  return static_cast<double>(scattered) / model.factor_count();
}

// A breadth-first numbering of a large model, if that is much better than its own.
inline std::optional<Reduction> renumbered_for_locality(const Model& model, Budget& budget) {
  if (model.factor_count() <= budget[tuning::kCacheFactors]) return {};
  const double before = share_scattered(model, [](Var variable) { return variable; });
  if (before < 0.2) return {};
  const FactorGraph graph(model);
  std::vector<Var> order;
  std::vector<Var> position(model.variable_count(), kNoVar);
  std::vector<FactorId> factors;
  std::vector<bool> listed(model.factor_count());
  Pacer pace(&budget);
  const auto claim = [&](Var other) {
    return position[other] == kNoVar && (position[other] = static_cast<Var>(order.size())) >= 0;
  };
  for (Var start = 0; start < model.variable_count(); ++start) {
    breadth_first(start, order, claim, [&](Var from, auto reach) {
      pace();
      for (const FactorId id : graph.factors_of(from)) {
        if (listed[id]) continue;
        listed[id] = true;
        factors.push_back(id);
        std::ranges::for_each(model.scope(id), reach);
      }
    });
  }
  if (share_scattered(model, [&](Var variable) { return position[variable]; }) > before / 4)
    return {};
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    if (!listed[id]) factors.push_back(id);
  }
  Reduction reduction(model, budget);
  for (const Var variable : order) reduction.keep(variable);
  reduction.finish(factors);
  return reduction;
}

}  // namespace summax
