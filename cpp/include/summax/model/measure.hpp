// Passes over a model's tables that look at a shared table once, however many factors scale it.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "summax/model/model.hpp"

namespace summax {

// Calls `test(factor, measure(table), scale)` for each factor until one fails. The factor's entries
// are `scale` times those of `table`. The scale is positive, and 1 unless the table is shared.
bool all_measured(const Model& model, auto measure, auto test) {
  using Key = std::pair<const double*, double>;
  std::map<Key, decltype(measure(Factor{}))> known;
  auto latest = known.end();
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    const Factor factor = model.factor(id);
    if (!factor.shared) {
      if (!test(factor, measure(factor), 1.0)) return false;
      continue;
    }
    const double scale = factor.weight == 0 ? 1 : std::abs(factor.weight);
    Factor table = factor;
    table.weight /= scale;
    const Key key{table.table.data(), table.weight};
    if (latest == known.end() || latest->first != key) latest = known.find(key);
    if (latest == known.end()) latest = known.emplace(key, measure(table)).first;
    if (!test(factor, latest->second, scale)) return false;
  }
  return true;
}

void for_each_measured(const Model& model, auto measure, auto visit) {
  all_measured(model, measure, [&](const Factor& factor, const auto& measured, double scale) {
    visit(factor, measured, scale);
    return true;
  });
}

// The sum over the factors of a measure that grows in step with their entries.
AccurateSum sum_measured(const Model& model, auto measure) {
  AccurateSum total;
  for_each_measured(model, measure,
                    [&](const Factor&, double value, double scale) { total += scale * value; });
  return total;
}

// The sum of the factors that have no variable.
inline AccurateSum constant_of(const Model& model) {
  AccurateSum total;
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    if (model.scope(id).empty()) total += model.factor(id)[0];
  }
  return total;
}

inline bool has_hard_zero(const Factor& factor) {
  return std::ranges::count(factor.table, kForbidden) > 0;
}

inline double best_entry(const Factor& factor) {
  double best = kForbidden;
  for (std::size_t index = 0; index < factor.size(); ++index) best = std::max(best, factor[index]);
  return best;
}

// Of those that are not forbidden, or infinity.
inline double worst_entry(const Factor& factor) {
  double worst = kInfinity;
  for (std::size_t index = 0; index < factor.size(); ++index) {
    if (factor[index] > kForbidden) worst = std::min(worst, factor[index]);
  }
  return worst;
}

// Of the entries that are not forbidden, or 0.
inline double largest_size(const Factor& factor) {
  return std::max({best_entry(factor), -worst_entry(factor), 0.0});
}

}  // namespace summax
