// Drops barren variables: those that are not wanted, and whose one factor sums over them to a
// constant, as a childless node's does in a Bayesian network.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "summax/model/reduction.hpp"

namespace summax {

// Whether rows that miss 1 only by the rounding of their entries are taken to sum to 1.
enum class Rows : std::uint8_t { as_written, normalised };

namespace barren {

// The log of a row's sum, in two parts, since a large `top` would swamp the other.
struct RowSum {
  double top = kForbidden;
  double rest = 0;
};

inline RowSum row_sum(const Factor& factor, const Fibres& rows, std::size_t start) {
  RowSum sum;
  for (std::size_t state = 0; state < rows.states; ++state) {
    sum.top = std::max(sum.top, factor[start + state * rows.stride]);
  }
  double mass = 0;
  for (std::size_t state = 0; state < rows.states && sum.top > kForbidden; ++state) {
    mass += std::exp(factor[start + state * rows.stride] - sum.top);
  }
  sum.rest = std::log(mass);
  return sum;
}

// The sum of every row, if that is one number up to our own rounding.
inline std::optional<RowSum> constant_sum(const Factor& factor, const Fibres& rows) {
  const RowSum first = row_sum(factor, rows, 0);
  const bool constant = rows.all([&](std::size_t start) {
    const RowSum sum = row_sum(factor, rows, start);
    return std::abs((sum.top - first.top) + (sum.rest - first.rest)) <= 8 * kEpsilon;
  });
  return constant ? std::optional(first) : std::nullopt;
}

// How far each weight may have been rounded: by a unit of the last decimal, from the second to the
// sixth, that the large ones use. Small ones may have more, where significant digits were counted.
inline double rounding_of_weights(const Factor& factor) {
  constexpr double kLargeWeight = 0.1;
  double units = 100;
  for (std::size_t index = 0; index < factor.size(); ++index) {
    const double weight = std::exp(factor[index]);
    const double error = 4 * factor.rounding.at_most(1);
    while (weight >= kLargeWeight && units < 1e6 &&
           std::abs(weight - std::round(weight * units) / units) > error) {
      units *= 10;
    }
  }
  return 1 / units;
}

// The largest log by which a row misses 1, if rounding explains every miss.
inline std::optional<double> rounded_miss(const Factor& factor, const Fibres& rows) {
  constexpr double kLargestMiss = 0.03;
  const double allowed = std::min(kLargestMiss, 1.001 * rows.states * rounding_of_weights(factor));
  double miss = 0;
  const bool rounded = rows.all([&](std::size_t start) {
    const RowSum sum = row_sum(factor, rows, start);
    miss = std::max(miss, std::abs(sum.top + sum.rest));
    return miss <= allowed;
  });
  return rounded ? std::optional(miss) : std::nullopt;
}

}  // namespace barren

// The constants stay, and each barren variable is left with one state. Nothing if none is barren.
inline std::optional<Reduction> drop_barren(const Model& model,
                                            std::span<const std::uint8_t> wanted, Rows reading,
                                            Budget& budget) {
  // Where a variable has one factor left, the exclusive or of its factors' numbers names it.
  std::vector<FactorId> degree(model.variable_count(), 0);
  std::vector<FactorId> sole(model.variable_count(), 0);
  std::vector<Var> leaves;
  const auto note = [&](Var variable) {
    if (degree[variable] == 1 && model.states(variable) > 1 &&
        (wanted.empty() || wanted[variable] == 0)) {
      leaves.push_back(variable);
    }
  };
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    for (const Var variable : model.scope(id)) {
      ++degree[variable];
      sole[variable] ^= id;
    }
  }
  for (Var variable = 0; variable < model.variable_count(); ++variable) note(variable);
  std::vector<bool> is_barren(model.variable_count(), false);
  std::vector<bool> dropped(model.factor_count(), false);
  std::vector<double> constants;
  double doubt = 0;
  Pacer pace(&budget);
  for (std::size_t next = 0; next < leaves.size(); ++next) {  // NOLINT(modernize-loop-convert)
    const Var leaf = leaves[next];
    if (degree[leaf] != 1) continue;
    const FactorId id = sole[leaf];
    const Factor factor = model.factor(id);
    const auto rows = Fibres::along(model, factor.scope, leaf);
    pace(factor.size());
    if (const auto sum = barren::constant_sum(factor, rows)) {
      constants.insert(constants.end(), {sum->top, sum->rest});
    } else {
      const auto miss =
          reading == Rows::normalised ? barren::rounded_miss(factor, rows) : std::nullopt;
      if (!miss) continue;
      doubt += *miss;
    }
    is_barren[leaf] = dropped[id] = true;
    for (const Var variable : model.scope(id)) {
      --degree[variable];
      sole[variable] ^= id;
      note(variable);
    }
  }
  budget.spend(model.factor_count());
  if (constants.empty() && doubt == 0) return {};
  Model result = model.without_factors([&](Var each) { return is_barren[each]; });
  Rewriter rewriter(model, result, &budget);
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    if (!dropped[id]) rewriter.copy(id, [](Var variable) { return Substitution::of(variable); });
  }
  for (const double constant : constants) result.new_factor({})[0] = constant;
  Reduction reduction(model, std::move(result));
  reduction.doubt = doubt;
  return reduction;
}

// The same where that takes some rounded rows to sum to 1, and otherwise nothing.
inline std::optional<Reduction> drop_rounded_rows(const Model& model,
                                                  std::span<const std::uint8_t> wanted,
                                                  Budget& budget) {
  std::optional<Reduction> pruned = drop_barren(model, wanted, Rows::normalised, budget);
  return pruned && pruned->doubt > 0 ? std::move(pruned) : std::nullopt;
}

}  // namespace summax
