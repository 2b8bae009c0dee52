// The published methods of marginal MAP, each on its own, with the option of a local search after.
#pragma once

#include <algorithm>

#include "summax/marginal_map/block_search.hpp"
#include "summax/marginal_map/em.hpp"
#include "summax/marginal_map/large_entries.hpp"
#include "summax/optima/by_elimination.hpp"

namespace summax {
namespace marginal {

// A rule's own proof and bound speak of marginal MAP only where that is the rule's own question.
inline MarginalMapResult by_rule(Scorer& scorer, MessageOptions options, Budget& budget) {
  const Model& model = scorer.model();
  const bool sums = !variables_where(model, scorer.query(), false).empty();
  bool scored = false;
  Solution previewed;
  const auto score_in_time = [&](const Assignment& assignment) -> std::optional<double> {
    try {
      return scorer.score(assignment);
    } catch (const LimitReached& limit) {
      previewed.status = limit.status;
      return {};
    }
  };
  if (sums) {
    options.score = [&](const Assignment& assignment) {
      const std::optional<double> score = score_in_time(assignment);
      scored = scored || score;
      return score.value_or(kForbidden);
    };
  }
  if (sums && budget.has_deadline()) {
    // Previews cost no more than the sweeps between them.
    const double sweeps = scorer.work() / (1 + model.unshared_entries());
    options.first_preview = std::max(options.first_preview, static_cast<std::int64_t>(sweeps));
    options.preview = [&](const Assignment& assignment) {
      const double score = score_in_time(assignment).value_or(kForbidden);
      if (score > previewed.score)
        std::tie(previewed.assignment, previewed.score) = std::pair(assignment, score);
    };
  }
  MessageResult passed = pass_messages(model, scorer.query(), options, budget);
  Solution& solution = passed.solution;
  if (solution.bound == kForbidden) return {std::move(solution), true, std::move(passed.beliefs)};
  if (sums || options.rule == Rule::sum_product) {
    if (solution.proved()) solution.status = Status::converged;
    solution.bound = passed.bound + scorer.rounding_of(passed.bound);  // log Z holds every sum
  }
  const bool unscored = sums && !scored;
  if (unscored) {
    solution.status = previewed.status;
    if (previewed.possible()) solution.assignment = previewed.assignment;
    solution.score =
        previewed.possible() ? previewed.score : scorer.hurried_score(solution.assignment);
  }
  return {std::move(solution), !unscored || previewed.possible(), std::move(passed.beliefs)};
}

inline void search_locally(Scorer& scorer, Solution& solution, Budget& budget) {
  constexpr double kWindowWork = 1 << 12;
  try {
    Incumbent incumbent(scorer, solution, budget);
    if (scorer.exact()) return change_single_variables(incumbent);
    BlockSearch(scorer, kWindowWork, Random(budget.seed()), budget)
        .settle(incumbent, scorer.variables());
  } catch (const LimitReached& limit) {
    solution.status = limit.status;
  }
}

// Runs `method(scorer, budget)`.
template <class Method>
MarginalMapResult run_as_given(const Model& model, Query query, bool local_search, Budget& budget,
                               Method method) {
  Scorer scorer(model, query, budget);
  Budget part = budget.part();
  MarginalMapResult result = method(scorer, part);
  Solution& solution = result.solution;
  if (solution.proved()) return result;
  if (result.score_exact && scorer.exact()) budget.record(solution.score, solution.bound);
  if (local_search && result.score_exact) search_locally(scorer, solution, budget);
  result.score_exact = result.score_exact && scorer.exact();
  if (result.score_exact && scorer.variables().empty()) solution.prove();
  return result;
}

template <class Method>
MarginalMapResult run_named(const Model& model, Query query, bool local_search, Budget& budget,
                            Method method) {
  const auto solve = [&](const Model& given, Budget& own) {
    return run_as_given(given, query, local_search, own, method);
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
  return marginal::run_named(model, query, local_search, budget, [&](auto& scorer, Budget& part) {
    return marginal::by_rule(scorer, options, part);
  });
}

inline MarginalMapResult marginal_map_by_em(const Model& model, Query query,
                                            const MessageOptions& options, bool local_search,
                                            Budget& budget) {
  return marginal::run_named(model, query, local_search, budget, [&](auto& scorer, Budget& part) {
    return marginal::em_with_restarts(scorer, options, part);
  });
}

// Throws LimitReached, at once if the tables would not fit.
inline MarginalMapResult marginal_map_by_elimination(const Model& model, Query query,
                                                     Budget& budget) {
  const double max_table = std::max(budget.memory_left() / sizeof(double), 1.0) * 2;
  const Order order = find_order(model, {.last = query, .max_table = max_table}, budget);
  if (!order.found) throw LimitReached(Status::memory_limit, "no elimination order fits");
  if (marginal::variables_where(model, query, false).empty()) {
    return {optima_by_elimination(model, order, Cutoff(model, {}), budget).best, true, {}};
  }
  const auto solve = [&](const Model& given, Budget& own) -> MarginalMapResult {
    return {marginal::eliminate_in_order(given, query, order, own), true, {}};
  };
  return marginal::beside_large_entries(model, query, kInfinity, budget, solve);
}

}  // namespace summax
