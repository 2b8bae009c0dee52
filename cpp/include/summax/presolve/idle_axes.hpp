// Rewrites that make a model narrower and keep its variables, its log Z and its marginals.
// Each returns nothing where it has nothing to change, so that most models are never copied.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <ranges>
#include <span>
#include <vector>

#include "summax/model/condition.hpp"
#include "summax/model/domains.hpp"
#include "summax/model/measure.hpp"
#include "summax/order/bucket_plan.hpp"

namespace summax {

namespace eliminate {

inline bool ignores(const Model& model, const Factor& factor, Var variable) {
  const auto fibres = Fibres::along(model, factor.scope, variable);
  return fibres.all([&](std::size_t start) {
    for (std::size_t state = 1; state < fibres.states; ++state) {
      if (factor[start + state * fibres.stride] != factor[start]) return false;
    }
    return true;
  });
}

}  // namespace eliminate

// For each variable, its possible states in rising order.
inline Lists<State> possible_states(const Model& model, const Domains& domains) {
  return Lists<State>::grouped(model.variable_count(), [&](auto emit) {
    for (Var variable = 0; variable < model.variable_count(); ++variable) {
      for (State state = 0; state < model.states(variable); ++state) {
        if (domains.has(variable, state)) emit(variable, state);
      }
    }
  });
}

// The model in which state i of a variable is the source's kept[variable][i].
inline Model restrict_states(const Model& model, const Lists<State>& kept, Budget& budget) {
  Model result;
  for (std::size_t variable = 0; variable < kept.size(); ++variable) {
    result.add_variable(std::ssize(kept[variable]));
  }
  Rewriter rewriter(model, result, &budget);
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    rewriter.copy(id, [&](Var variable) {
      if (result.states(variable) == 1) return Substitution::fixed(kept[variable][0]);
      const bool whole = result.states(variable) == model.states(variable);
      return Substitution::of(variable, whole ? nullptr : kept[variable].data());
    });
  }
  return result;
}

// Takes from each scope the variables on which its table does not depend.
inline std::optional<Model> drop_idle_axes(const Model& model, Budget& budget) {
  using Axes = std::uint64_t;  // a bit for each
  Pacer pace(&budget);
  const auto idle_axes = [&](const Factor& factor) {
    pace(factor.size());
    Axes idle = 0;
    for (std::size_t axis = 0; factor.arity() > 1 && axis < factor.arity(); ++axis) {
      const Var variable = factor.scope[axis];
      if (model.states(variable) > 1 && eliminate::ignores(model, factor, variable)) {
        idle |= Axes{1} << axis;
      }
    }
    return idle;
  };
  Axes any = 0;
  for_each_measured(model, idle_axes, [&](const Factor&, Axes idle, double) { any |= idle; });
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
  return result;
}

}  // namespace summax
