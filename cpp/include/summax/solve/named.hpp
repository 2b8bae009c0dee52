// The methods that users ask for by name, as whole runs that end with an answer at any limit.
#pragma once

#include "summax/optima/by_elimination.hpp"
#include "summax/optima/clear_gap.hpp"
#include "summax/papers/mplp.hpp"

namespace summax {

inline Solution find_map_by_mplp(const Model& model, const MplpOptions& options, Budget& budget) {
  Incumbent best(Map(model), budget);
  best.offer(zeros_for(model));
  best.at_most({trivial_bound(model)});
  std::int64_t iterations = 0;
  Status status = Status::exact;
  if (best.solution().bound > kForbidden)
    within_limits(status, [&] { status = mplp::run(options, best, budget, iterations); });
  return best.take(status, iterations);
}

// Refuses at once, with Status::memory_limit, an elimination whose messages cannot fit.
inline OptimaResult maximise_by_elimination(const Model& model, const Goal& goal,
                                            Budget& budget) try {
  const Order order = find_order(model, {.max_table = budget.memory_left()}, budget);
  return with_clear_gap(goal.ties, budget, [&](const TieRule& ties) {
    return optima_by_elimination(Map(model, {goal.all, ties}), order, budget);
  });
} catch (const LimitReached& limit) {
  return unproved(model, zeros_for(model), limit.status);
}

}  // namespace summax
