// The tie rule itself: two assignments compared on just the entries in which they differ.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>

#include "summax/base/accurate_sum.hpp"
#include "summax/model/rounding.hpp"

namespace summax {

class Comparison {
 public:
  // Takes the two assignments' entries of one factor.
  void add(double ours, double theirs, Rounding rounding) {
    if (ours == theirs) return;
    count(ours, rounding);
    count(-theirs, rounding);
  }

  [[nodiscard]] double lead() const { return lead_.value(); }
  // The part of tolerance() that no further entry can take back.
  [[nodiscard]] double certain_tolerance() const { return tolerance_; }
  [[nodiscard]] double tolerance() const {
    double total = tolerance_;
    for (const auto& [size, large] : large_) total += std::abs(large.surplus) * large.rounding;
    return total;
  }

 private:
  struct Large {
    int surplus = 0;
    double rounding = 0;
  };

  // A large penalty that both pay, though in different factors, is one number and cancels exactly.
  void count(double entry, Rounding rounding) {
    lead_ += entry;
    if (std::abs(entry) <= kLargeEntry) {
      tolerance_ += rounding.of(entry);
    } else {
      Large& large = large_[std::abs(entry)];
      large.surplus += entry > 0 ? 1 : -1;
      large.rounding = std::max(large.rounding, rounding.of(entry));
    }
  }

  AccurateSum lead_;
  double tolerance_ = 0;
  std::map<double, Large> large_;
};

}  // namespace summax
