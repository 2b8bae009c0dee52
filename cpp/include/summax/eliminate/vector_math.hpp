// Vector exp, log and sum whose rounding does not depend on where an array lies in memory.
// Eigen's own loops use scalar code, which rounds otherwise, up to the first aligned address.
#pragma once

#include <Eigen/Core>
#include <cstddef>

#include "summax/base/types.hpp"

namespace summax::eliminate {

using Entries = Eigen::Map<Eigen::ArrayXd>;
using Lanes = Eigen::Array4d;
inline constexpr std::ptrdiff_t kLanes = Lanes::SizeAtCompileTime;

// One to three entries, repeated to fill the lanes.
inline Lanes last_lanes(const double* entries, std::ptrdiff_t size) {
  return {entries[0], entries[size / 2], entries[size - 1], entries[0]};
}

SUMMAX_KERNEL void transform_lanes(double* entries, std::ptrdiff_t size, auto function) {
  for (; size >= kLanes; size -= kLanes, entries += kLanes) {
    Lanes::Map(entries) = function(Lanes::Map(entries));
  }
  if (size == 0) return;
  const Lanes rest = function(last_lanes(entries, size));
  entries[0] = rest[0];
  entries[size / 2] = rest[1];
  entries[size - 1] = rest[2];
}

inline void take_logs(double* entries, std::ptrdiff_t size) {
  transform_lanes(entries, size, [](const Lanes& lanes) -> Lanes { return lanes.log(); });
}

inline double sum_of(const double* entries, std::ptrdiff_t size) {
  Lanes lanes = Lanes::Zero();
  for (; size >= kLanes; size -= kLanes, entries += kLanes) lanes += Lanes::Map(entries);
  double total = lanes.sum();
  for (std::ptrdiff_t i = 0; i < size; ++i) total += entries[i];
  return total;
}

}  // namespace summax::eliminate
