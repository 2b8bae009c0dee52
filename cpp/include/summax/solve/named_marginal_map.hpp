// The published methods of marginal MAP, each on its own, with the option of a local search after.
#pragma once

#include <algorithm>
#include <functional>

#include "summax/marginal_map/block_search.hpp"
#include "summax/optima/by_elimination.hpp"
#include "summax/papers/em.hpp"
#include "summax/solve/large_entries.hpp"

namespace summax {
namespace marginal {

// A rule's own proof and bound speak of marginal MAP only where that is the rule's own question.
inline MarginalMapResult by_rule(Scorer& scorer, MessageOptions options, Budget& budget) {
  const Model& model = scorer.model();
  const bool sums = !variables_where(model, scorer.query(), false).empty();
  // The best of what the rule decodes, in case a limit cuts a later score short.
  Incumbent best(MarginalMap{scorer}, budget);
  Status cut_short = Status::exact;
  const auto keeper = [&](const Assignment& assignment) {
    double score = kForbidden;
    within_limits(cut_short, [&] { score = best.offer(assignment); });
    return score;
  };
  if (sums) options.score = std::ref(keeper);
  if (sums && budget.has_deadline()) {
    // Previews cost no more than the sweeps between them.
    const double sweeps = scorer.work() / (1 + model.unshared_entries());
    options.first_preview = std::max(options.first_preview, static_cast<std::int64_t>(sweeps));
    options.preview = std::ref(keeper);
  }
  MessageResult passed = pass_messages(model, scorer.query(), options, budget);
  MarginalMapResult result{std::move(passed.solution), true, std::move(passed.beliefs)};
  Solution& solution = result.solution;
  if (solution.bound == kForbidden) return result;
  if (sums || options.rule == Rule::sum_product) {
    if (solution.proved()) solution.status = Status::converged;
    solution.bound = scorer.bound(passed.bound).value;  // log Z holds every sum
  }
  if (cut_short == Status::exact) return result;
  solution.status = cut_short;
  result.score_exact = best.solution().possible();
  if (result.score_exact) solution.assignment = best.assignment();
  solution.score = result.score_exact ? best.score() : scorer.hurried_score(solution.assignment);
  return result;
}

inline void search_locally(Scorer& scorer, Solution& solution, Budget& budget) {
  constexpr double kWindowWork = 1 << 12;
  within_limits(solution.status, [&] {
    LocalSearch search(scorer, solution, budget);
    if (scorer.exact()) return change_single_variables(search);
    BlockSearch(scorer, kWindowWork, Random(budget.seed()), budget)
        .settle(search, scorer.variables());
  });
}

// Runs `method(scorer, options, budget)`.
MarginalMapResult run_named(auto method, const Model& model, Query query,
                            const MessageOptions& options, bool local_search, Budget& budget) {
  const auto solve = [&](const Model& given, Budget& own) {
    Scorer scorer(given, query, own);
    Budget part = own.part();
    MarginalMapResult result = method(scorer, options, part);
    Solution& solution = result.solution;
    if (solution.proved()) return result;
    if (result.score_exact && scorer.exact()) own.record(solution.score, solution.bound);
    if (local_search && result.score_exact) search_locally(scorer, solution, own);
    result.score_exact = result.score_exact && scorer.exact();
    if (result.score_exact && scorer.variables().empty()) solution.prove();
    return result;
  };
  // With nothing to sum, scores are long sums of the caller's own entries.
  if (variables_where(model, query, false).empty()) return solve(model, budget);
  return beside_large_entries(model, query, 0, budget, solve);
}

}  // namespace marginal

// Every rule's decoding is read at the query's variables, and restarts are compared by their sums.
inline MarginalMapResult marginal_map_by_messages(const Model& model, Query query,
                                                  const MessageOptions& options, bool local_search,
                                                  Budget& budget) {
  return marginal::run_named(marginal::by_rule, model, query, options, local_search, budget);
}

inline MarginalMapResult marginal_map_by_em(const Model& model, Query query,
                                            const MessageOptions& options, bool local_search,
                                            Budget& budget) {
  return marginal::run_named(marginal::em_with_restarts, model, query, options, local_search,
                             budget);
}

// Throws LimitReached, at once if the tables would not fit.
inline MarginalMapResult marginal_map_by_elimination(const Model& model, Query query,
                                                     Budget& budget) {
  const double max_table = std::max(budget.memory_left() / sizeof(double), 1.0) * 2;
  const Order order = find_order(model, {.last = query, .max_table = max_table}, budget);
  require_tables(order.cost);
  if (marginal::variables_where(model, query, false).empty()) {
    return {optima_by_elimination(Map(model, {}), order, budget).best, true, {}};
  }
  const auto solve = [&](const Model& given, Budget& own) -> MarginalMapResult {
    return {marginal::sum_then_max(given, query, order).solve(own), true, {}};
  };
  return marginal::beside_large_entries(model, query, kInfinity, budget, solve);
}

}  // namespace summax
