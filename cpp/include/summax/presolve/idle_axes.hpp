// Takes from each scope the variables on which its table does not depend.
#pragma once

#include <optional>

#include "summax/model/measure.hpp"
#include "summax/model/reduction.hpp"

namespace summax {

inline bool ignores(const Model& model, const Factor& factor, std::size_t axis) {
  const Fibres fibres(model, factor.scope, axis);
  return fibres.all([&](std::size_t start) {
    for (std::size_t state = 1; state < fibres.states; ++state) {
      if (factor[start + state * fibres.stride] != factor[start]) return false;
    }
    return true;
  });
}

// Nothing if there are none, so that most models are never copied.
inline std::optional<Reduction> drop_idle_axes(const Model& model, Budget& budget) {
  using Axes = std::uint64_t;  // a bit for each
  Pacer pace(&budget);
  const auto idle_axes = [&](const Factor& factor) {
    pace(factor.size());
    Axes idle = 0;
    for (std::size_t axis = 0; factor.arity() > 1 && axis < factor.arity(); ++axis) {
      if (model.states(factor.scope[axis]) > 1 && ignores(model, factor, axis))
        idle |= Axes{1} << axis;
    }
    return idle;
  };
  Axes any = 0;
  for_each_measured(model, idle_axes, [&](const Factor&, Axes idle, double) { any |= idle; });
  budget.spend(static_cast<double>(model.stored_entries()));
  if (any == 0) return {};
  Model result = model.without_factors();
  Rewriter rewriter(model, result, &budget);
  FactorId id = 0;
  for_each_measured(model, idle_axes, [&](const Factor& factor, Axes idle, double) {
    rewriter.copy(id++, [&](Var variable) {
      const auto axis = std::ranges::find(factor.scope, variable) - factor.scope.begin();
      return (idle >> axis & 1) != 0 ? Substitution::fixed(0) : Substitution::of(variable);
    });
  });
  return Reduction(model, std::move(result));
}

}  // namespace summax
