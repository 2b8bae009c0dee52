// Keeps marginal MAP true beside large entries. Those that every assignment has are taken out
// first. If the answer still pays a large penalty, doubles cannot tell it from its rivals, so it is
// found again in longer sums, or loses its proof.
#pragma once

#include <algorithm>
#include <map>
#include <optional>

#include "summax/marginal_map/query.hpp"
#include "summax/solve/sums.hpp"

namespace summax::marginal {

// Nothing if that takes more than `max_work` or does not fit.
inline std::optional<Solution> eliminate_rebased(const Model& model, Query query, double max_work,
                                                 Budget& budget) try {
  const double max_table = std::min(max_work, budget.memory_left() / sizeof(double));
  const Order order = find_order(model, {.last = query, .max_table = max_table}, budget);
  if (!order.found || order.cost.work > max_work) return {};
  const Reduction shifted = rebased(model, order, budget);
  const auto memory = budget.reserve(shifted.model().bytes());
  Solution solution = sum_then_max(shifted.model(), query, order).solve(budget);
  solution.bound = solution.score = shifted.lift_score(solution.score);
  return solution;
} catch (const LimitReached&) {
  return {};
}

inline void rescore(const Model& model, Query query, MarginalMapResult& result, Budget& budget) {
  Solution& solution = result.solution;
  try {
    const Model given = given_query(model, query, solution.assignment, budget);
    const SumResult sum =
        exact_sum(given, {.max_work = budget[tuning::kMaxSumWork] * kRebasingWork}, budget);
    solution.score = sum.log_partition;
    result.score_exact = sum.doubt == 0;
  } catch (const LimitReached&) {
    result.score_exact = false;
  }
  solution.bound = std::max(solution.bound, solution.score);
}

// Shrinks a centred model's large penalties, of which `paid` becomes about 1e8, so that a search
// can see the small entries beside them. They keep their order, but the scores are only a guide.
inline Model with_smaller_penalties(const Model& model, double paid, Budget& budget) {
  constexpr double kVisible = 100 * kLargeEntry;
  Model result = model.without_factors();
  Pacer pace(&budget);
  // A shared table stays shared, but a weight that makes it large goes into a copy.
  std::map<std::pair<const double*, std::optional<double>>, Model::TableId> shared;
  for_each_measured(model, worst_entry, [&](Factor factor, double worst, double scale) {
    const bool large = scale * worst < -kLargeEntry;
    const double weight = large ? 1 : std::exchange(factor.weight, 1);
    const auto store = [&] {
      return store_changed(factor, result, pace, budget, [&](double entry) {
        const bool shrinks = large && entry < -kLargeEntry;
        return shrinks ? std::min(entry * (kVisible / paid), -kLargeEntry) : entry;
      });
    };
    const std::pair key(factor.table.data(), large ? std::optional(factor.weight) : std::nullopt);
    if (factor.shared && !shared.contains(key)) shared[key] = store();
    const Model::TableId table = factor.shared ? shared[key] : store();
    result.attach(factor.scope, table, factor.rounding, factor.shared, weight);
  });
  return result;
}

// Searches again with the penalties shrunk, and takes that answer if its true score is no worse.
void search_again(const Model& model, Query query, const Model& centred, double paid,
                  MarginalMapResult& result, Budget& budget, auto solve) {
  within_limits(result.solution.status, [&] {
    const Model guide = with_smaller_penalties(centred, paid, budget);
    const auto memory = budget.reserve(guide.bytes());
    Budget part = budget.part();
    MarginalMapResult second = solve(guide, part);
    if (!second.solution.possible()) return;
    second.solution.bound = result.solution.bound;
    if (second.solution.proved()) second.solution.status = Status::stalled;
    // The search may have used all the time.
    budget.with_grace([&](Budget& left) { rescore(model, query, second, left); });
    if (second.score_exact && second.solution.score >= result.solution.score)
      result = std::move(second);
  });
}

// Turns an answer for a centred model into one for its source. Returns the largest penalty that it
// pays, which if large takes away its proof.
inline double restore(const Reduction& shifted, Solution& solution) {
  const double paid =
      solution.possible() ? in_play_for_sum(shifted.model(), solution.score).loss : 0;
  if (paid > kLargeEntry && solution.proved()) {
    solution.bound += 4 * Allowance(shifted.model())(solution.score);
    solution.status = Status::stalled;
  }
  solution.score = shifted.lift_score(solution.score);
  solution.bound = shifted.lift_score(solution.bound);
  return paid;
}

// Runs `solve(model, budget)`, and if need be an elimination of up to `max_work` entries or a
// second search. A `max_work` of 0 keeps the method's own answer.
MarginalMapResult beside_large_entries(const Model& model, Query query, double max_work,
                                       Budget& budget, auto solve) {
  constexpr double kBlinding = 1e11;  // from which rounding hides differences that a search needs
  if (!has_large_entries(model) || trivial_bound(model) == kForbidden) return solve(model, budget);
  const Reduction shifted = centred(model, budget);
  const auto memory = budget.reserve(shifted.model().bytes());
  const double offset = shifted.offset.value();
  Budget own = budget.part();
  own.report_stages();
  own.relay(offset, offset + 2 * kEpsilon * std::abs(offset));
  MarginalMapResult result = solve(shifted.model(), own);
  const double paid = restore(shifted, result.solution);
  if (paid <= kLargeEntry) return result;
  if (max_work > 0) {
    if (auto exact = eliminate_rebased(model, query, max_work, budget)) return {*exact, true, {}};
  }
  if (result.score_exact) rescore(model, query, result, budget);
  if (result.score_exact && max_work > 0 && paid >= kBlinding)
    search_again(model, query, shifted.model(), paid, result, budget, solve);
  return result;
}

}  // namespace summax::marginal
