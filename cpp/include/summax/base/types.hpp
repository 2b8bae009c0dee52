// The integer roles, the answer of a maximising solver, and the reasons a run ends.
#pragma once

#include <cassert>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <vector>

// Inlines all that a hot function calls, which the compiler stops doing in a large unit. With
// assertions on, that takes too long to compile.
#ifdef NDEBUG
#define SUMMAX_KERNEL [[gnu::flatten, gnu::noinline]]
#else
#define SUMMAX_KERNEL
#endif

namespace summax {

using Var = std::int32_t;       // 32 bits halve the index memory of million-variable grids
using FactorId = std::int32_t;  // as Var
using State = std::int32_t;     // signed, so that kNoState fits
using Assignment = std::vector<State>;

inline constexpr Var kNoVar = -1;
inline constexpr State kNoState = -1;
inline constexpr double kInfinity = std::numeric_limits<double>::infinity();
inline constexpr double kForbidden = -kInfinity;
inline constexpr double kEpsilon = std::numeric_limits<double>::epsilon();

enum class Status : std::uint8_t {
  exact,
  converged,
  stalled,
  iteration_limit,
  time_limit,
  memory_limit
};

// An upper bound that allows for its own rounding, and the most that the allowance can have added.
struct Bound {
  double value = kInfinity;
  double error = 0;

  static Bound above(double computed, double error) { return {computed + error, error}; }
};

// score <= optimum <= bound. A forbidden score means that no possible assignment was found, and a
// forbidden bound proves that there is none.
struct Solution {
  Assignment assignment;
  double score = kForbidden;
  double bound = kInfinity;
  Status status = Status::stalled;  // exact only with a proof
  std::int64_t iterations = 0;

  [[nodiscard]] bool possible() const { return score > kForbidden; }
  [[nodiscard]] bool proved() const { return status == Status::exact; }
  void prove() {
    bound = score;
    status = Status::exact;
  }
};

}  // namespace summax
