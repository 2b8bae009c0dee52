// The semirings of elimination, as operations on blocks of table entries.
// A reduction keeps its running result in `top`, and in `mass` too where it needs a second number.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>

#include "summax/base/types.hpp"
#include "summax/eliminate/vector_math.hpp"

namespace summax::eliminate {

// Working space of `size` entries each. Entry i belongs to entry places[i] of the result.
struct Block {
  double* top;
  double* mass;
  double* row;
  double* spare;
  std::ptrdiff_t size;
  const std::uint32_t* places;
  std::ptrdiff_t run;  // this many neighbouring entries share each place

  // Reduces `values` into the result by `plus`, and long runs by its vector form `total`.
  void scatter(double* values, double* result, auto plus, auto total) const {
    if (run < 8) {
      for (std::ptrdiff_t i = 0; i < size; ++i)
        result[places[i]] = plus(result[places[i]], values[i]);
      return;
    }
    for (std::ptrdiff_t i = 0; i < size; i += run) {
      result[places[i]] = plus(result[places[i]], total(Entries(values + i, run)));
    }
  }
  void scatter_sums(double* values, double* result, std::ptrdiff_t results) const {
    std::fill_n(result, results, 0.0);
    scatter(values, result, std::plus<>(),
            [](const Entries& part) { return sum_of(part.data(), part.size()); });
  }
};

// Maximises sums of logs.
struct MaxSum {
  static constexpr double kOne = 0;
  static double times(double first, double second) { return first + second; }
  static double plus(double first, double second) { return first > second ? first : second; }

  static void start(const Block& /*block*/) {}
  static void absorb(const Block& block) {
    for (std::ptrdiff_t i = 0; i < block.size; ++i) block.top[i] = plus(block.top[i], block.row[i]);
  }
  static void finish(const Block& block, double* result) {
    std::copy_n(block.top, block.size, result);
  }
  static void fold(const Block& block, double* result, std::ptrdiff_t size) {
    std::fill_n(result, size, kForbidden);
    block.scatter(
        block.top, result, [](double first, double second) { return plus(first, second); },
        [](const Entries& part) { return part.maxCoeff(); });
  }
};

// Sums products of plain numbers. The caller must rule out underflow and overflow.
struct SumProduct {
  static constexpr double kOne = 1;
  static double times(double first, double second) { return first * second; }

  static void start(const Block& /*block*/) {}
  static void absorb(const Block& block) {
    for (std::ptrdiff_t i = 0; i < block.size; ++i) block.top[i] += block.row[i];
  }
  static void finish(const Block& block, double* result) { MaxSum::finish(block, result); }
  static void fold(const Block& block, double* result, std::ptrdiff_t size) {
    block.scatter_sums(block.top, result, size);
  }
};

// weight * log(sum(exp(x / weight))) over sums of logs, held as top + weight * log(mass).
// Terms are measured from the largest, so nothing underflows. A weight of 1 is the plain sum.
struct PowerSum {
  static constexpr double kOne = 0;
  static double times(double first, double second) { return first + second; }

  double weight = 1;

  static void start(const Block& block) { std::fill_n(block.mass, block.size, 1.0); }
  void absorb(const Block& block) const {
    for (std::ptrdiff_t i = 0; i < block.size; ++i) {
      block.spare[i] = -std::abs(block.row[i] - block.top[i]);
    }
    ratios_from_gaps(block);
    for (std::ptrdiff_t i = 0; i < block.size; ++i) {
      const double mass = block.mass[i];
      const double ratio = block.spare[i];
      block.mass[i] = block.row[i] > block.top[i] ? mass * ratio + 1 : mass + ratio;
    }
    MaxSum::absorb(block);
  }
  void finish(const Block& block, double* result) const {
    Entries(result, block.size) = Entries(block.top, block.size);
    add_logs(block.mass, result, block.size);
  }
  void fold(const Block& block, double* result, std::ptrdiff_t size) const {
    MaxSum::fold(block, result, size);
    for (std::ptrdiff_t i = 0; i < block.size; ++i) {
      block.spare[i] = block.top[i] - result[block.places[i]];
    }
    ratios_from_gaps(block);
    Entries(block.spare, block.size) *= Entries(block.mass, block.size);
    block.scatter_sums(block.spare, block.row, size);
    add_logs(block.row, result, size);
  }

 private:
  // Even 2^60 terms this far below the largest do not change its last bit.
  static constexpr double kNegligible = -80;

  // The floor also takes the NaN between two forbidden entries, whose `top` stays forbidden.
  void ratios_from_gaps(const Block& block) const {
    const double sharpness = 1 / weight;
    for (std::ptrdiff_t i = 0; i < block.size; ++i) {
      block.spare[i] = MaxSum::plus(block.spare[i] * sharpness, kNegligible);
    }
    transform_lanes(block.spare, block.size, [](const Lanes& gaps) -> Lanes { return gaps.exp(); });
  }
  void add_logs(double* masses, double* result, std::ptrdiff_t size) const {
    take_logs(masses, size);
    for (std::ptrdiff_t i = 0; i < size; ++i) result[i] += weight * masses[i];
  }
};

}  // namespace summax::eliminate
