// How hard a solver tries. Work comes in growing rounds, and is counted in steps and never by the
// clock, so that the answer does not depend on the machine or its threads.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

namespace summax {

// The last round that a solver may start. Below 0 it tries only its routes.
using RoundLimit = int;
inline constexpr RoundLimit kUntilDone = std::numeric_limits<int>::max();

struct Round {
  RoundLimit number;
  RoundLimit last;
  double work;
  double nominal;  // the work that a small model would get

  // A stage whose set-up is costly waits for a round that does.
  [[nodiscard]] bool affords(double estimate) const { return estimate <= nominal; }
};

struct Growth {
  double first;
  double factor;
  double largest;

  // A large model's first round has the `least` work.
  [[nodiscard]] double work(RoundLimit round, double least = 0) const {
    const double start = std::max(first, least);
    return std::min(start * std::pow(factor, round), std::max(start, largest));
  }
};

}  // namespace summax
