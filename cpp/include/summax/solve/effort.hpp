// How hard a solver tries. Work comes in rounds that grow fourfold, counted in nominal nanoseconds
// and never by the clock, so that the answer does not depend on the machine or its threads.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>

#include "summax/optima/goal.hpp"

namespace summax {

// The last round that a solver may start.
using RoundLimit = int;
inline constexpr RoundLimit kUntilDone = std::numeric_limits<int>::max();

inline constexpr double kFirstRoundWork = 1e6;
inline constexpr double kPatientWork = 1e9;  // with no deadline, later rounds must earn their turn
inline constexpr double kLargestWork = 7e10;

inline double work_of_round(RoundLimit round, double first = kFirstRoundWork) {
  return std::min(first * std::pow(4.0, round), std::max(first, kLargestWork));
}

// What a stage is given each time: it keeps what it has built, and reports to the incumbent.
struct Round {
  RoundLimit number;
  RoundLimit last;
  double work;

  [[nodiscard]] Round quartered() const { return {number, last, work / 4}; }
};

// A reduction restarts the stages, so it must remove this share of the states.
inline constexpr double kWorthwhile = 0.15;

// The entry point through which the stages recurse. `start` is any assignment, possible or not.
inline OptimaResult maximise(const Model& model, const Assignment& start, const Goal& goal,
                             RoundLimit effort, Budget& budget);

// Solves parts. They need budgets of their own, to keep their scores out of the caller's trace.
inline Subsolver subsolver(RoundLimit effort) {
  constexpr double kBytesPerWork = 16;
  return {[effort](const Model& part, const Assignment& start, const Goal& goal, Budget& own) {
            return maximise(part, start, goal, effort, own);
          },
          kBytesPerWork * work_of_round(effort)};
}

}  // namespace summax
