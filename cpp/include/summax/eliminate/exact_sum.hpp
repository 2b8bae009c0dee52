// Exact log Z and marginals of a model as it stands: finds an order, and sums.
// A sum that is out of reach is refused before any table is made.
#pragma once

#include <algorithm>

#include "summax/eliminate/junction_tree.hpp"
#include "summax/eliminate/rebase.hpp"
#include "summax/order/find_order.hpp"

namespace summax {

struct SumOptions {
  SumRequest request{};
  double max_work = kInfinity;  // in table entries
  OrderHint hint{};
};

struct SumResult : Sums {
  Order order;       // of the simplified model: a hint for later questions, if it has variables
  double doubt = 0;  // 0 if exact, and otherwise how far dropping rounded rows may have moved log Z
};

// Where large penalties are paid, the first sum shows only that.
inline bool is_swamped(const Model& model, const SumRequest& request, double log_partition) {
  if (log_partition == kForbidden || !has_large_entries(model)) return false;
  const double paid = in_play_for_sum(model, log_partition).loss;
  return paid > kLargeEntry && (request.marginals || paid > 4 * std::abs(log_partition));
}

inline SumResult order_and_sum(const Model& model, const SumOptions& options, Budget& budget) {
  const double passes = options.request.marginals ? 3 : 1;
  State widest = 1;
  for (Var variable = 0; variable < model.variable_count(); ++variable) {
    widest = std::max(widest, model.states(variable));
  }
  const double max_table = std::max(1.0, budget.memory_left() / sizeof(double)) * widest;
  Order order = find_order(model,
                           {.max_table = std::min(max_table, 1e12),
                            .effort = 0.04 * passes,
                            .max_steps = 6e8,
                            .hint = options.hint},
                           budget);
  if (!order.found) throw LimitReached(Status::memory_limit, "its tables would not fit in memory");
  if (order.cost.work > options.max_work)
    throw LimitReached(Status::time_limit, "it would take too long");
  Sums sums = eliminate::JunctionTree(model, order, options.request, budget).run();
  if (is_swamped(model, options.request, sums.log_partition)) {
    if (kRebasingWork * order.cost.work > options.max_work || options.request.factor_beliefs) {
      throw LimitReached(Status::time_limit,
                         "its large penalties need more precision than doubles");
    }
    const Reduction shifted = rebased(model, order, budget);
    const auto memory = budget.reserve(shifted.model().bytes());
    sums = eliminate::JunctionTree(shifted.model(), order, options.request, budget).run();
    sums.log_partition = shifted.lift_score(sums.log_partition);
  }
  return {std::move(sums), std::move(order)};
}

}  // namespace summax
