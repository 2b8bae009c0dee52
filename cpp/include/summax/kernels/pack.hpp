// Eight floats worked on as one, and the operations on them that Eigen lacks or does too generally.
#pragma once

#include <Eigen/Core>
#include <cstdint>
#include <cstring>
#include <numbers>

#include "summax/base/types.hpp"

namespace summax::kernels {

inline constexpr int kLanes = 8;
using Pack = Eigen::Array<float, kLanes, 1>;

// Builds lanes in registers. Storing them one by one would stall the vector load that follows.
template <class Scalar, class Lane>
inline Eigen::Array<Scalar, kLanes, 1> assemble(Lane lane) {
  using Vector [[gnu::vector_size(kLanes * sizeof(Scalar))]] = Scalar;
  const Vector lanes{lane(0), lane(1), lane(2), lane(3), lane(4), lane(5), lane(6), lane(7)};
  Eigen::Array<Scalar, kLanes, 1> result;
  std::memcpy(result.data(), &lanes, sizeof(lanes));
  return result;
}

namespace detail {
using Floats [[gnu::vector_size(sizeof(Pack))]] = float;
using Bits [[gnu::vector_size(sizeof(Pack))]] = std::int32_t;
inline constexpr int kMantissaBits = 23;
inline constexpr float kLn2 = std::numbers::ln2_v<float>;
}  // namespace detail

// These two leave out the special cases of Eigen's exp and log, which halves a sum-product sweep.

// For arguments within +-87. The relative error is under 3e-7.
inline Pack bounded_exp(Pack power) {
  using namespace detail;
  constexpr float kRounder = 0x1.8p23F;  // adding it leaves the nearest integer in the low bits
  Floats x;
  std::memcpy(&x, power.data(), sizeof(x));
  const Floats shifted = x * std::numbers::log2e_v<float> + kRounder;
  const Floats rest = x - (shifted - kRounder) * kLn2;
  const Floats square = rest * rest;
  const Floats tail = (1.F / 24 + rest * (1.F / 120)) + square * (1.F / 720);
  const Floats series = (1 + rest) + square * ((0.5F + rest * (1.F / 6)) + square * tail);
  const Bits scaled = Bits(series) + ((Bits(shifted) - Bits(Floats{} + kRounder)) << kMantissaBits);
  std::memcpy(power.data(), &scaled, sizeof(scaled));
  return power;
}

// log(top / bottom) for positive normal floats, by the series of 2 atanh.
inline Pack log_ratio(Pack top, const Pack& bottom) {
  using namespace detail;
  Bits high;
  Bits low;
  std::memcpy(&high, top.data(), sizeof(high));
  std::memcpy(&low, bottom.data(), sizeof(low));
  const Bits octaves = (high - low + (1 << (kMantissaBits - 1))) >> kMantissaBits;
  const auto near = Floats(low + (octaves << kMantissaBits));
  const Floats ratio = (Floats(high) - near) / (Floats(high) + near);
  const Floats square = ratio * ratio;
  const Floats series =
      2 + square * (2.F / 3 + square * (2.F / 5 + square * (2.F / 7 + square * (2.F / 9))));
  const Floats result = __builtin_convertvector(octaves, Floats) * kLn2 + ratio * series;
  std::memcpy(top.data(), &result, sizeof(result));
  return top;
}

}  // namespace summax::kernels
