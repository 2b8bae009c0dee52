// Keeps an absolute tie rule from making the set of optima depend on the order of the variables.
// Every method keeps each assignment within the tolerance of the best, but whether it keeps one
// that stacks several near ties depends on its order. Where the next score below the set's worst is
// more than the tolerance away, there is no such choice to make, and all orders agree.
#pragma once

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "summax/model/rounding.hpp"
#include "summax/optima/count.hpp"

namespace summax {

// Runs `solve(ties)`, which gives an OptimaResult, and again with a wider rule if its set has near
// ties. Throws std::invalid_argument if that set is larger.
auto with_clear_gap(const TieRule& ties, Budget& budget, auto solve) {
  constexpr double kMereRounding = 1e-6;  // of the tolerance
  auto result = solve(ties);
  if (!ties.absolute || *ties.absolute == 0) return result;
  const double tolerance = *ties.absolute;
  if (result.optima.spread() <= kMereRounding * tolerance) return result;
  // Many independent near ties add up to more than any real difference, hence the cap.
  const double wider =
      std::min(result.optima.spread() + (1 + kMereRounding) * tolerance, kStackedTies * tolerance);
  Status& status = result.best.status;
  within_limits(status, [&] {
    const auto check = solve(TieRule{wider});
    status = check.best.status;
    if (check.best.proved() && count(check.optima, budget) != count(result.optima, budget)) {
      std::ostringstream cause;
      cause << "tie_tolerance " << tolerance
            << " does not separate ties from real differences: near "
            << "ties add up, and at " << wider << " there are more optima; choose one that is well "
            << "above the tables' rounding and well below their smallest real difference";
      throw std::invalid_argument(cause.str());
    }
  });
  if (status != Status::exact) result.optima = {};
  return result;
}

}  // namespace summax
