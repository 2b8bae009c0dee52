// The methods that users ask for by name, as whole runs that end with an answer at any limit.
#pragma once

#include "summax/optima/by_elimination.hpp"
#include "summax/optima/clear_gap.hpp"
#include "summax/papers/mplp.hpp"

namespace summax {

inline Solution find_map_by_mplp(const Model& model, const MplpOptions& options, Budget& budget) {
  Incumbent best(Map(model), budget);
  best.offer(Assignment(model.variable_count(), 0));
  best.at_most({trivial_bound(model)});
  std::int64_t iterations = 0;
  Status status = Status::exact;
  try {
    if (best.solution().bound > kForbidden)
      status = Mplp(model, budget).run(options, best, iterations);
  } catch (const LimitReached& limit) {
    status = limit.status;
  }
  return best.take(status, iterations);
}

// Refuses at once, with Status::memory_limit, an elimination whose messages cannot fit.
inline OptimaResult maximise_by_elimination(const Model& model, const Goal& goal, Budget& budget) {
  Status status = Status::memory_limit;
  try {
    const Order order = find_order(model, {.max_table = budget.memory_left()}, budget);
    const auto solve = [&](const TieRule& ties) {
      return optima_by_elimination(Map(model, {goal.all, ties}), order, budget);
    };
    if (order.found) return with_clear_gap(goal.ties, budget, solve);
  } catch (const LimitReached& limit) {
    status = limit.status;
  }
  return unproved(model, Assignment(model.variable_count(), 0), status);
}

}  // namespace summax
