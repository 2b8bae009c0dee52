// Exact log Z and marginals from start to end: simplify the model, find an order, and sum.
// A sum that is out of reach is refused before any table is made.
#pragma once

#include <algorithm>
#include <optional>

#include "summax/eliminate/junction_tree.hpp"
#include "summax/eliminate/rebase.hpp"
#include "summax/order/find_order.hpp"
#include "summax/presolve/barren.hpp"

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

namespace eliminate {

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
  Sums sums = sum_by_elimination(model, order, options.request, budget);
  if (is_swamped(model, options.request, sums.log_partition)) {
    if (kRebasingWork * order.cost.work > options.max_work || options.request.factor_beliefs) {
      throw LimitReached(Status::time_limit,
                         "its large penalties need more precision than doubles");
    }
    const Shifted shifted = rebased(model, order, budget);
    const auto memory = budget.reserve(shifted.model.bytes());
    sums = sum_by_elimination(shifted.model, order, options.request, budget);
    sums.log_partition = shifted.restored(sums.log_partition);
  }
  return {std::move(sums), std::move(order)};
}

inline std::optional<Pruned> without_barren(const Model& model, const SumRequest& request,
                                            Rows reading, Budget& budget) {
  if (request.marginals && request.wanted.empty()) return {};
  return drop_barren(model, request.marginals ? request.wanted : request.wanted.first(0), reading,
                     budget);
}

// Barren variables go first: a table that has lost states may no longer sum to a constant.
inline SumResult simplify_and_sum(const Model& model, std::optional<Pruned> pruned,
                                  const SumOptions& options, Budget& budget) {
  std::optional<Model> simplified;
  Budget::Reservation memory = budget.reserve(0);
  const auto current = [&]() -> const Model& { return simplified ? *simplified : model; };
  const auto adopt = [&](std::optional<Model> next) {
    if (!next) return;
    memory = budget.reserve(next->bytes());
    simplified = std::move(next);
  };
  if (pruned) adopt(std::move(pruned->model));
  Lists<State> kept;
  if (Domains domains(current(), budget); !domains.propagate()) {
    return {};
  } else if (domains.mark() > 0) {
    kept = possible_states(current(), domains);
    adopt(restrict_states(current(), kept, budget));
  }
  adopt(drop_idle_axes(current(), budget));

  SumResult result = order_and_sum(current(), options, budget);
  result.doubt = pruned ? pruned->doubt : 0;
  if (!simplified || result.marginals.empty()) return result;
  std::vector<double> marginals(model.total_states(), 0);
  for (Var variable = 0; variable < model.variable_count(); ++variable) {
    for (State state = 0; state < simplified->states(variable); ++state) {
      marginals[model.first_state(variable) + (kept.empty() ? state : kept[variable][state])] =
          result.marginals[simplified->first_state(variable) + state];
    }
  }
  result.marginals = std::move(marginals);
  return result;
}

}  // namespace eliminate

// Exact, unless the result has some `doubt`: that is only where the sum as written is out of reach,
// and is brought within it by taking rounded rows to sum to 1. Throws LimitReached.
inline SumResult exact_sum(const Model& model, const SumOptions& options, Budget& budget) {
  using namespace eliminate;
  // Beliefs are laid out as the caller's own factors, which simplifying would change.
  if (options.request.factor_beliefs) return order_and_sum(model, options, budget);
  try {
    return simplify_and_sum(model, without_barren(model, options.request, Rows::as_written, budget),
                            options, budget);
  } catch (const LimitReached&) {
    return budget.with_grace([&](Budget& left) {
      std::optional<Pruned> rounded =
          without_barren(model, options.request, Rows::normalised, left);
      if (!rounded || rounded->doubt == 0) throw;
      return simplify_and_sum(model, std::move(rounded), options, left);
    });
  }
}

}  // namespace summax
