// Marginal MAP by "auto", with find_map as its MAP solver.
#pragma once

#include "summax/marginal_map/automatic.hpp"
#include "summax/solve/map.hpp"

namespace summax {

// `query` has a flag for each variable: nonzero if it is maximised, and zero if it is summed.
inline MarginalMapResult marginal_map(const Model& model, Query query, Budget& budget) {
  return marginal_map(model, query, find_map_within, budget);
}

}  // namespace summax
