// Marginal MAP by whatever works best: elimination where it is cheap, and otherwise the portfolio,
// on a model that has the same scores but less to do.
#pragma once

#include <functional>
#include <optional>

#include "summax/marginal_map/portfolio.hpp"
#include "summax/marginal_map/simplifier.hpp"
#include "summax/solve/large_entries.hpp"

namespace summax {
namespace marginal {

inline std::optional<Solution> eliminate_if_cheap(const Model& model, Query query, double max_table,
                                                  Budget& budget) {
  const Order order =
      find_order(model, {.last = query, .max_table = max_table, .max_steps = 3e6}, budget);
  if (order.cost.work > 16 * max_table + 256.0 * model.variable_count() ||
      sizeof(double) * order.cost.stored > budget.memory_left()) {
    return std::nullopt;
  }
  std::optional<Solution> exact;
  unless_out_of_memory([&] { exact = sum_then_max(model, query, order).solve(budget); });
  return exact;
}

// Asked only where the sum is out of reach: true gives up, rather than estimate the scores.
using GivesUp = std::function<bool()>;
using Attempt = std::optional<MarginalMapResult>;

inline Attempt solve_as_given(const Model& model, Query query, const MapSolver& find_map,
                              const GivesUp& gives_up, Budget& budget) {
  constexpr double kCheapTable = 1 << 20;
  if (auto exact = eliminate_if_cheap(model, query, kCheapTable, budget))
    return {{*exact, true, {}}};
  Scorer scorer(model, query, budget);
  if (!scorer.exact() && gives_up()) return {};
  return Portfolio(scorer, find_map, budget).run();
}

// Simplifying writes out every table, shared ones included, which some models cannot afford.
inline bool worth_simplifying(const Model& model, const Budget& budget) {
  constexpr double kMostBytes = 1 << 26;
  double bytes = 0;
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    bytes += Simplifier::bytes(model.table_size(model.scope(id)));
  }
  return bytes <= std::min(kMostBytes, budget.memory_left() / 4);
}

inline Attempt solve_simplified(const Model& model, Query query, const MapSolver& find_map,
                                const GivesUp& gives_up, Budget& budget) {
  constexpr double kTinyTable = 1 << 10;
  if (auto exact = eliminate_if_cheap(model, query, kTinyTable, budget))
    return {{*exact, true, {}}};
  Domains domains(model, budget);
  if (!domains.propagate()) return {{{{}, kForbidden, kForbidden, Status::exact}, true, {}}};
  const Lists<State> kept = possible_states(model, domains);
  const Problem simple = simplify(restrict_states(model, kept, budget), query, budget);
  const auto memory = budget.reserve(simple.model.bytes());
  Attempt result = solve_as_given(simple.model, simple.query, find_map, gives_up, budget);
  if (!result) return {};
  Solution& solution = result->solution;
  Assignment& states = solution.assignment;
  for (std::size_t each = 0; each < states.size(); ++each) states[each] = kept[each][states[each]];
  if (!solution.proved()) solution.bound += Allowance(model)(solution.bound);  // for simplifying
  return result;
}

// Simplifying can also make tables larger than the model's own, which may not fit.
inline Attempt simplify_and_solve(const Model& model, Query query, const MapSolver& find_map,
                                  const GivesUp& gives_up, Budget& budget) {
  Attempt result;
  const auto simplified = [&] {
    result = solve_simplified(model, query, find_map, gives_up, budget);
  };
  if (worth_simplifying(model, budget) && unless_out_of_memory(simplified)) return result;
  return solve_as_given(model, query, find_map, gives_up, budget);
}

// Taking a network's rounded rows to sum to 1 comes far closer than an estimate of the whole sum.
inline MarginalMapResult solve_or_prune(const Model& model, Query query, const MapSolver& find_map,
                                        Budget& budget) {
  Pruned rounded;
  const auto prune = [&] {
    std::optional<Pruned> pruned = drop_barren(model, query, Rows::normalised, budget);
    if (pruned && pruned->doubt > 0) rounded = std::move(*pruned);
    return rounded.doubt > 0;
  };
  if (Attempt whole = simplify_and_solve(model, query, find_map, prune, budget)) return *whole;
  const auto& [pruned, doubt] = rounded;
  const auto memory = budget.reserve(pruned.bytes());
  Budget own = budget.part();
  own.relay(-doubt, doubt);
  MarginalMapResult result =
      simplify_and_solve(pruned, query, find_map, [] { return false; }, own).value();
  Solution& solution = result.solution;
  if (solution.bound == kForbidden) return result;
  solution.bound += doubt;
  if (solution.proved()) solution.status = Status::converged;
  result.score_exact = false;
  return result;
}

}  // namespace marginal

// Throws LimitReached only before it has any states to show.
inline MarginalMapResult marginal_map(const Model& model, Query query, const MapSolver& find_map,
                                      Budget& budget) {
  using namespace marginal;
  if (variables_where(model, query, false).empty())
    return {find_map(model, kInfinity, budget), true, {}};
  return beside_large_entries(
      model, query, kMaxSumWork / kRebasingWork, budget,
      [&](const Model& given, Budget& own) { return solve_or_prune(given, query, find_map, own); });
}

}  // namespace summax
