// The sizes of a model's numbers: typical spread, trivial bound, rounding margin and score step.
#pragma once

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>
#include <vector>

#include "summax/model/measure.hpp"

namespace summax {

// Ranks assignments that may be impossible: fewer hard zeros come before a higher score.
struct Merit {
  std::int64_t zeros_avoided = 0;
  double score = 0;

  void add(double entry, int sign = 1) {
    zeros_avoided -= entry == kForbidden ? sign : 0;
    score += entry == kForbidden ? 0 : sign * entry;
  }
  auto operator<=>(const Merit&) const = default;
};

// The sum of each factor's best entry.
inline double trivial_bound(const Model& model) { return sum_measured(model, best_entry).value(); }

// The sum of each factor's worst entry that is not forbidden.
inline double lowest_possible_score(const Model& model) {
  return sum_measured(model, worst_entry).value();
}

// The log of the number of assignments.
inline double log_size(const Model& model) {
  AccurateSum total;
  for (Var variable = 0; variable < model.variable_count(); ++variable) {
    total += std::log(model.states(variable));
  }
  return total.value();
}

// Terms that lie this far below a sum weigh nothing in it, even all together.
inline double vanishing_loss(const Model& model) {
  constexpr double kBelowRounding = 40;
  return log_size(model) + kBelowRounding;
}

// What a worse entry typically costs, from a sample of the factors. Medians ignore rare penalties.
inline double typical_loss(const Model& model) {
  constexpr int kSamples = 101;
  std::vector<double> typical;
  std::vector<double> losses;
  const auto median = [](std::vector<double>& values) {
    const auto middle = values.begin() + (std::ssize(values) - 1) / 2;
    std::ranges::nth_element(values, middle);
    return *middle;
  };
  Factor previous;
  double best = 0;
  for (FactorId id = 0; id < model.factor_count(); id += 1 + model.factor_count() / kSamples) {
    const Factor factor = model.factor(id);
    if (factor.table.data() != previous.table.data() || factor.weight != previous.weight) {
      best = best_entry(previous = factor);
    }
    losses.clear();
    for (std::size_t index = 0; index < factor.size(); index += 1 + factor.size() / kSamples) {
      if (factor[index] < best && factor[index] > kForbidden)
        losses.push_back(best - factor[index]);
    }
    if (!losses.empty()) typical.push_back(median(losses));
  }
  return typical.empty() ? 1 : std::max(median(typical), 1e-300);
}

// How far below `score` an assignment can seem, through the rounding of the caller's entries and of
// our own sums, and still tie with or beat one that has that score. It only ever widens a search;
// ties themselves are judged locally.
class Tolerance {
 public:
  Tolerance(const Model& model, const TieRule& rule)
      : absolute_(kStackedTies * rule.absolute.value_or(0)) {
    AccurateSum top;
    for_each_measured(model, top_of, [&](const Factor& factor, Top own, double scale) {
      if (own.best == kForbidden) return;
      const double best = scale * own.best;
      top += best;
      magnitude_ += std::abs(best);
      rounding_ += factor.rounding.at_most(best);
      relative_ = std::max(relative_, factor.rounding.at_most(1));
      least_loss_ = std::min(least_loss_, scale * own.least_loss);
      of_all_losses_ += factor.rounding.at_most(scale * own.largest_loss);
    });
    top_ = top.value();
    // Errors of a long sum grow at most in step with its length.
    arithmetic_ = kEpsilon * (16 + model.factor_count());
  }

  // An error that hides no real difference, in a model whose typical loss is `unit`.
  [[nodiscard]] double negligible(double unit) const {
    constexpr double kOfWholeNumbers = 0.125;
    return std::min({1e-9 * unit, least_loss_ / 100, kOfWholeNumbers});
  }
  // An assignment that scores at least `score` loses at most top - score over all its factors.
  [[nodiscard]] double of_arithmetic(double score) const {
    return arithmetic_ * (magnitude_ + loss(score));
  }
  [[nodiscard]] double of_ties(double score) const {
    return absolute_ + 2 * (rounding_ + std::min(relative_ * loss(score), of_all_losses_)) +
           of_arithmetic(score);
  }

 private:
  struct Top {
    double best;
    double least_loss;  // the smallest real difference between an entry and the best
    double largest_loss;
  };

  static Top top_of(const Factor& factor) {
    const double best = best_entry(factor);
    const double tied = best - 2 * factor.rounding.at_most(best);
    double second = kForbidden;
    double worst = best;
    for (std::size_t index = 0; index < factor.size(); ++index) {
      const double entry = factor[index];
      second = std::max(second, entry < tied ? entry : kForbidden);
      worst = std::min(worst, entry > kForbidden ? entry : kInfinity);
    }
    return {best, best - second, best - worst};
  }

  [[nodiscard]] double loss(double score) const {
    return score == kForbidden ? 0 : std::max(top_ - score, 0.0);
  }

  double absolute_;
  double least_loss_ = kInfinity;
  double top_ = 0;
  double magnitude_ = 0;
  double rounding_ = 0;
  double relative_ = 0;
  // The smaller bound where one small table is much coarser than the rest.
  double of_all_losses_ = 0;
  double arithmetic_ = 0;
};

// A step by whole multiples of which any two possible assignments' scores differ, or 0 if none is
// found. A bound within one step of a score then proves that score optimal.
inline double score_step(const Model& model) {
  constexpr double kResolution = 1024;  // halves, quarters and so on count as whole
  constexpr double kMostUnits = 0x1p52;
  struct Units {
    std::int64_t first = 0;  // one of the entries
    std::int64_t step = 0;
    double largest = 0;
  };
  const auto absorb = [](std::int64_t& step, std::int64_t gap) {
    if (step == 0 || gap % step != 0) step = std::gcd(step, gap);
  };
  const auto units_of = [&](const Factor& factor) -> std::optional<Units> {
    Units own;
    for (std::size_t index = 0, seen = 0; index < factor.size(); ++index) {
      if (factor[index] == kForbidden) continue;
      const double units = factor[index] * kResolution;
      if (units != std::round(units) || std::abs(units) > kMostUnits) return {};
      if (seen++ == 0) own.first = static_cast<std::int64_t>(units);
      absorb(own.step, static_cast<std::int64_t>(units) - own.first);
      own.largest = std::max(own.largest, std::abs(units));
    }
    return own;
  };
  const auto stays_whole = [&](const Units& own, double scale) {
    const auto is_whole = [&](double units) {
      return std::fma(scale, units, -std::round(scale * units)) == 0;
    };
    return scale == 1 ||
           (scale * own.largest <= kMostUnits && is_whole(own.first) && is_whole(own.step));
  };
  std::int64_t step = 0;
  const bool whole = all_measured(
      model, units_of, [&](const Factor&, const std::optional<Units>& own, double scale) {
        if (!own || !stays_whole(*own, scale)) return false;
        absorb(step, static_cast<std::int64_t>(scale * own->step));
        return true;
      });
  return whole ? static_cast<double>(step) / kResolution : 0;
}

}  // namespace summax
