// What "auto" does for marginal MAP.
#pragma once

#include "summax/solve/large_entries.hpp"
#include "summax/solve/stages/block_moves.hpp"
#include "summax/solve/stages/marginal_bounds.hpp"
#include "summax/solve/stages/marginal_presolve.hpp"

namespace summax {
namespace marginal {
namespace stages {

using summax::stages::arc_consistency;
using summax::stages::restriction;

inline const Stage<MarginalMap> kMarginalMap[] = {
    {When::once, {"quick_elimination"}, quick_elimination},
    {When::once, {"arc_consistency"}, arc_consistency},
    {When::once, {"restriction"}, restriction<Numbering::kept>},
    {When::once, {"simplification", "sums out what is cheap or irrelevant"}, simplification},
    {When::route, {"elimination"}, elimination},
    {When::start, {"rounded_rows"}, rounded_rows},
    {When::start, {"trivial_bound"}, loose_bound},
    {When::start, {"first_start", "a short run of mixed-product"}, decode_first_start},
    {When::start, {"mini_buckets"}, first_mini_buckets<true>},
    {When::start, {"first_start"}, score_first_start},
    {When::start, {"more_starts", "hybrid, reweighted hybrid and sum-product"}, more_starts},
    {When::start, {"polish", "changes one variable at a time"}, polish},
    {When::start, {"mini_buckets"}, first_mini_buckets<false>},
    {When::start, {"blocks", "solves blocks of the query"}, first_blocks},
    {When::round, {"simplification"}, simplification},
    {When::round, {"more_starts"}, more_starts},
    {When::round, {"map_start", "starts from the MAP assignment"}, map_start<false>},
    {When::round, {"mini_buckets"}, mini_buckets},
    {When::round, {"annealing"}, annealing},
    {When::round, {"backtracking"}, backtracking},
    {When::round, {"blocks"}, large_blocks},
    {When::round, {"perturbation", "kicks the best states, and solves blocks"}, perturbation},
    {When::round, {"branch_and_bound", "AND/OR search under the mini-buckets"}, branch_and_bound},
    {When::end, {"map_start"}, map_start<true>},
};

}  // namespace stages

// Taking a network's rounded rows to sum to 1 comes far closer than an estimate of the whole sum.
inline MarginalMapResult solve_or_prune(const Model& model, Query query, Budget& budget) {
  std::optional<Reduction> rounded;
  Question question{{query.begin(), query.end()}, [&] {
                      return (rounded = drop_rounded_rows(model, query, budget)).has_value();
                    }};
  MarginalMapResult result =
      drive<MarginalMap>({model, question, {}, budget, {stages::kMarginalMap}});
  if (!rounded) return result;
  const auto memory = budget.reserve(rounded->model().bytes());
  Budget own = budget.part();
  own.report_stages();
  own.relay(-rounded->doubt, rounded->doubt);
  result =
      drive<MarginalMap>({rounded->model(), {question.query}, {}, own, {stages::kMarginalMap}});
  Solution& solution = result.solution;
  if (solution.bound == kForbidden) return result;
  solution.bound += rounded->doubt;
  if (solution.proved()) solution.status = Status::converged;
  result.score_exact = false;
  return result;
}

}  // namespace marginal

// `query` has a flag for each variable: nonzero if it is maximised, and zero if it is summed.
// Throws LimitReached only before it has any states to show.
inline MarginalMapResult marginal_map(const Model& model, Query query, Budget& budget) {
  using namespace marginal;
  if (variables_where(model, query, false).empty()) return {find_map(model, budget), true, {}};
  return beside_large_entries(
      model, query, budget[tuning::kMaxSumWork] / kRebasingWork, budget,
      [&](const Model& given, Budget& own) { return solve_or_prune(given, query, own); });
}

}  // namespace summax
