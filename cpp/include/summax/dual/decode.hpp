// Reads an assignment off the dual's beliefs, one variable at a time so that ties stay consistent.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <span>

#include "summax/dual/dual.hpp"

namespace summax {

// Gives each of `variables`, which hold kNoState, its best state given those already chosen.
inline void decode_beliefs(Dual& dual, std::span<const Var> variables, Assignment& assignment,
                           Budget& budget) {
  const Model& model = dual.model();
  Eigen::ArrayXf total;
  Eigen::ArrayXf best;
  Slice slice;
  Pacer pace(&budget);
  for (const Var variable : variables) {
    total = Eigen::Map<Eigen::ArrayXf>(dual.spare(variable), model.states(variable));
    for (const Slot slot : dual.terms().slots(variable)) {
      pace(dual.terms().size(slot.term));
      best.setConstant(total.size(), std::numeric_limits<float>::lowest());
      const Scope scope = dual.terms().scope(slot.term);
      const std::size_t stride = dual.terms().fibres(slot).stride;
      const float* table = dual.belief(slot.term);
      slice.hold(model, scope, [&](Var other) { return other == variable ? 0 : assignment[other]; })
          .for_each([&](std::size_t first) {
            for (State state = 0; state < best.size(); ++state)
              best[state] = std::max(best[state], table[first + state * stride]);
          });
      total += best;
    }
    total.maxCoeff(&assignment[variable]);
  }
}

}  // namespace summax
