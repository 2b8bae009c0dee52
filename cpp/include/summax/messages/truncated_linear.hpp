// Recognises Potts and truncated-linear tables from their entries.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <vector>

#include "summax/kernels/factor.hpp"

namespace summax::messages {

// No entry is above top - min(cap, slope x |a - b|), or below it by more than `error`.
struct TruncatedLinearFit {
  double top;
  double slope;
  double cap;
  double error;
};

class TruncatedLinearFitter {
 public:
  // `table` is square, of this many labels. A run of factors that share it costs one look.
  std::optional<TruncatedLinearFit> operator()(std::span<const double> table, double weight,
                                               State labels) {
    const double sign = weight < 0 ? -1 : 1;
    if (table.data() != table_ || sign != sign_) fit_ = fit(table, sign, labels);
    table_ = table.data();
    sign_ = sign;
    if (!fit_) return {};
    const double size = std::abs(weight);
    return TruncatedLinearFit{size * fit_->top, size * fit_->slope, size * fit_->cap,
                              size * fit_->error};
  }

 private:
  // Files round their entries to about six digits.
  static constexpr double kSlack = 2e-5;

  std::optional<TruncatedLinearFit> fit(std::span<const double> table, double sign, State labels) {
    const double top = sign * table[0];
    const double cap = top - sign * table[labels - 1];
    const double slope = std::min(cap, top - sign * table[1]);
    if (!(slope >= 0 && cap < kInfinity)) return {};
    // Each row of such a table is a window on one list, of the entries by signed distance.
    by_distance_.resize(2 * labels - 1);
    for (State at = 0; at < 2 * labels - 1; ++at) {
      by_distance_[at] = top - std::min(cap, slope * std::abs(at - labels + 1));
    }
    double above = 0;
    double below = 0;
    for (State row = 0; row < labels; ++row) {
      const auto error = sign * kernels::ConstRow(&table[row * labels], labels) -
                         kernels::ConstRow(&by_distance_[labels - 1 - row], labels);
      above = std::max(above, error.maxCoeff());
      below = std::min(below, error.minCoeff());
    }
    if (above - below > kSlack * cap + 4 * kEpsilon * std::abs(top)) return {};
    return TruncatedLinearFit{top + above, slope, cap, above - below};
  }

  const double* table_ = nullptr;
  double sign_ = 0;
  std::optional<TruncatedLinearFit> fit_;
  std::vector<double> by_distance_;
};

}  // namespace summax::messages
