// Reads an assignment off the dual's beliefs, one variable at a time so that ties stay consistent.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <span>

#include "summax/dual/dual.hpp"

namespace summax {

namespace detail {

// Raises `best`, by state of `variable`, to the entries of `table` that agree with `assignment`.
inline void raise_to_agreeing(const Model& model, std::span<const Var> scope, const float* table,
                              Var variable, State own, const Assignment& assignment,
                              Eigen::ArrayXf& best) {
  if (scope.empty()) {
    best[own] = std::max(best[own], *table);
    return;
  }
  const State given = assignment[scope[0]];
  const std::size_t stride = model.table_size(scope.subspan(1));
  const State end = given == kNoState ? model.states(scope[0]) : given + 1;
  for (State state = std::max(given, 0); state < end; ++state) {
    raise_to_agreeing(model, scope.subspan(1), table + state * stride, variable,
                      scope[0] == variable ? state : own, assignment, best);
  }
}

}  // namespace detail

// Gives each of `variables`, which hold kNoState, its best state given those already chosen.
inline void decode_beliefs(Dual& dual, std::span<const Var> variables, Assignment& assignment,
                           Budget& budget) {
  const Model& model = dual.model();
  Eigen::ArrayXf total;
  Eigen::ArrayXf best;
  Pacer pace(&budget);
  for (const Var variable : variables) {
    total = Eigen::Map<Eigen::ArrayXf>(dual.spare(variable), model.states(variable));
    for (const Slot slot : dual.terms().slots(variable)) {
      pace(dual.terms().size(slot.term));
      best.setConstant(total.size(), std::numeric_limits<float>::lowest());
      detail::raise_to_agreeing(model, dual.terms().scope(slot.term), dual.belief(slot.term),
                                variable, kNoState, assignment, best);
      total += best;
    }
    total.maxCoeff(&assignment[variable]);
  }
}

}  // namespace summax
