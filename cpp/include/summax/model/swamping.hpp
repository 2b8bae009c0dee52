// Whether large entries swamp the small ones that are added to them in doubles.
// A penalty that no good assignment pays does no harm, however large, so each test is about the
// entries in play at a given score.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>
#include <vector>

#include "summax/base/pacer.hpp"
#include "summax/model/reduction.hpp"
#include "summax/model/scale.hpp"

namespace summax {

// The largest numbers that assignments which reach some score can meet.
struct InPlay {
  double offset = 0;  // the size of a table's best entry
  double loss = 0;    // an entry's distance below that

  [[nodiscard]] double largest() const { return std::max(offset, loss); }
};

inline InPlay in_play(const Model& model, double score) {
  const double top = trivial_bound(model);
  // The score may itself be swamped.
  const double reach = (top - score) * (1 + 1e-6) + 8 * kEpsilon * std::abs(top);
  const auto extremes = [](const Factor& table) {
    return std::pair(best_entry(table), worst_entry(table));
  };
  InPlay found;
  // A shared table's losses are sorted once, since each of its factors may scale them differently.
  std::map<std::pair<const double*, bool>, std::vector<double>> shared;
  const auto largest_within_reach = [&](Factor factor, double best, double scale) {
    double largest = 0;
    if (!factor.shared) {
      for (std::size_t index = 0; index < factor.size(); ++index) {
        if (best - factor[index] <= reach) largest = std::max(largest, best - factor[index]);
      }
      return largest;
    }
    std::vector<double>& losses = shared[{factor.table.data(), factor.weight < 0}];
    if (losses.empty()) {
      factor.weight /= scale;
      for (std::size_t index = 0; index < factor.size(); ++index)
        losses.push_back(best - factor[index]);
      std::ranges::sort(losses);
    }
    const auto beyond = std::ranges::upper_bound(losses, reach / scale);
    return beyond == losses.begin() ? 0 : scale * beyond[-1];
  };
  for_each_measured(model, extremes, [&](const Factor& factor, auto own, double scale) {
    const double best = scale * own.first;
    const double spread = best - scale * own.second;
    found.offset = std::max(found.offset, std::abs(best));
    found.loss = std::max(found.loss, spread <= std::max(reach, 0.0)
                                          ? spread
                                          : largest_within_reach(factor, own.first, scale));
  });
  return found;
}

// For the terms that count in a sum whose log is `total`.
inline InPlay in_play_for_sum(const Model& model, double total) {
  return in_play(model, total - vanishing_loss(model));
}

inline bool has_large_entries(const Model& model) { return model.magnitude() > kLargeEntry / 2; }

// For methods that normalise as they go, so that their errors stay local: true if `gap`, between
// `score` and their bound, can only be rounding, and that rounding hides no real difference.
inline bool is_only_rounding(const Model& model, const Tolerance& tolerance, double score,
                             double gap) {
  const double negligible = tolerance.negligible(typical_loss(model));
  const double arithmetic = tolerance.of_arithmetic(score);
  if (gap > std::max(negligible, 4 * arithmetic)) return false;
  const auto hides_nothing = [&](double size) { return 16 * kEpsilon * size <= negligible; };
  // The first test is far quicker, and settles all ordinary models.
  return hides_nothing(2 * model.magnitude()) || hides_nothing(in_play(model, score).largest()) ||
         8 * arithmetic <= score_step(model);
}

inline bool is_only_rounding(const Model& model, double score, double gap) {
  return is_only_rounding(model, Tolerance(model, {}), score, gap);
}

// Takes such a method's word that `solution` is optimal, unless large entries may have misled it.
inline void prove_unless_swamped(const Model& model, Solution& solution) {
  double ceiling = kInfinity;
  if (solution.possible()) {
    const Tolerance tolerance(model, {});
    if (is_only_rounding(model, tolerance, solution.score, 0)) return solution.prove();
    ceiling = solution.score + 4 * tolerance.of_arithmetic(solution.score);
  }
  solution.status = Status::converged;
  solution.bound = std::min(trivial_bound(model), ceiling);
}

// Stores `change(entry)` for each entry of `table` as a new table of `model`.
Model::TableId store_changed(const Factor& table, Model& model, Pacer& pace, const Budget& budget,
                             auto change) {
  if (pace(table.size())) budget.require(model.bytes() + sizeof(double) * table.size());
  const Model::TableId id = model.new_table(table.size());
  const auto entries = model.entries(id, table.size());
  for (std::size_t index = 0; index < table.size(); ++index) entries[index] = change(table[index]);
  return id;
}

// Makes each table's best entry 0, so that no entries cancel. Some must be possible in each.
inline Reduction centred(const Model& model, Budget& budget) {
  budget.require(model.bytes());
  Model result = model.without_factors();
  AccurateSum offset;
  Pacer pace(&budget);
  const auto store = [&](const Factor& table) {
    const double best = best_entry(table);
    const auto less_best = [&](double entry) { return entry - best; };
    return std::pair(store_changed(table, result, pace, budget, less_best), best);
  };
  for_each_measured(model, store, [&](const Factor& factor, auto stored, double scale) {
    result.attach(factor.scope, stored.first, factor.rounding, factor.shared, scale);
    offset += scale * stored.second;
  });
  return {model, std::move(result), offset};
}

}  // namespace summax
