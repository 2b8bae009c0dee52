// A sum that keeps its own rounding errors, to about 48 digits. So a million terms are right to the
// last place, and small terms outlive large ones that cancel.
#pragma once

#include <cmath>

#include "summax/base/types.hpp"

namespace summax {

class AccurateSum {
 public:
  AccurateSum() = default;
  explicit AccurateSum(double first) : high_(first) {}

  AccurateSum& operator+=(double term) {
    if (std::isfinite(high_ + term)) {
      low_ += add_exactly(middle_, add_exactly(high_, term));
    } else {
      high_ += term;
    }
    return *this;
  }
  AccurateSum& operator+=(const AccurateSum& other) {
    *this += other.high_;
    low_ += add_exactly(middle_, other.middle_) + other.low_;
    return *this;
  }

  [[nodiscard]] double value() const {
    if (!std::isfinite(high_)) return high_;
    double total = high_;
    double rest = add_exactly(total, middle_);
    const double last = add_exactly(rest, low_);
    // Halfway between two doubles, the last part decides which is nearer.
    const double neighbour = total + 2 * rest;
    const bool halfway = last != 0 && std::abs(rest) <= kEpsilon * std::abs(total) / 2 &&
                         neighbour - total == 2 * rest;
    if (!halfway) return total + rest;
    return (last > 0) == (rest > 0) ? neighbour : total;
  }
  [[nodiscard]] bool is_forbidden() const { return high_ == kForbidden; }
  // The difference of two finite sums, accurate even where they nearly cancel.
  [[nodiscard]] double minus(const AccurateSum& other) const {
    const double rough = high_ - other.high_;
    const double rest =
        std::abs(middle_) + std::abs(other.middle_) + std::abs(low_) + std::abs(other.low_);
    if (std::abs(rough) > 1024 * rest)
      return rough + ((middle_ - other.middle_) + (low_ - other.low_));
    AccurateSum negated;
    negated.high_ = -other.high_;
    negated.middle_ = -other.middle_;
    negated.low_ = -other.low_;
    return (negated += *this).value();
  }
  // Roughly what even this sum has lost.
  [[nodiscard]] double rounding() const { return kEpsilon * std::abs(low_); }

 private:
  // Knuth's two-sum: returns the part of `term` that `total` could not hold.
  static double add_exactly(double& total, double term) {
    const double before = total;
    total += term;
    const double absorbed = total - before;
    return (before - (total - absorbed)) + (term - absorbed);
  }

  double high_ = 0;
  double middle_ = 0;
  double low_ = 0;
};

}  // namespace summax
