// Exact elimination: at once if that is cheap, and otherwise once a round's work covers it.
#pragma once

#include "summax/optima/by_elimination.hpp"
#include "summax/solve/map_strategy.hpp"

namespace summax::stages {

// For an elimination that costs about as much as setting up the dual. On a graph that is near a
// tree the order is always quick to find.
inline void quick_elimination(Workspace<Map>& work, const Round& round) {
  const Model& model = work.model;
  double links = 0;
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    const auto has_choice = [&](Var variable) { return model.states(variable) > 1; };
    links += std::max<double>(std::ranges::count_if(model.scope(id), has_choice) - 1, 0);
  }
  const double ordering = work.budget[tuning::kQuickOrdering] * (links + model.variable_count());
  if (links > 1.6 * model.variable_count() && !round.affords(ordering)) return;
  const double most = std::min(1e5 + 100.0 * model.total_states() + 20 * model.unshared_entries(),
                               work.budget.memory_limit() / 16);
  const Order order = find_order(model, {.max_table = most, .effort = 0}, work.budget);
  if (order.cost.work <= most)
    work.finish(optima_by_elimination(Map(model, work.goal), order, work.budget));
}

// Keeps the narrowest order so far as the workspace's Order.
inline void ordering(Workspace<Map>& work, const Round& round) {
  constexpr double kNarrow = 0x1p26;
  const bool any = affords_any_order(round.nominal, work.model, work.budget);
  const Order* known = work.find<Order>();
  if (known != nullptr && !(known->found ? round.number % 2 == 0 && round.number <= 6 : any))
    return;
  Order order =
      find_order(work.model, {.max_table = any ? kInfinity : kNarrow, .max_steps = round.work / 50},
                 work.budget);
  Order& best = work.state<Order>(Order::none());
  if (!best.found || order.cost.work < best.cost.work) best = std::move(order);
}

// Null until one is found.
inline const Order* order_of(Workspace<Map>& work) {
  const Order* order = work.find<Order>();
  return order != nullptr && order->found ? order : nullptr;
}

inline void elimination(Workspace<Map>& work, const Round& round) {
  const Order* order = order_of(work);
  if (order == nullptr || order->cost.work > work.budget[tuning::kOverrun] * round.work ||
      sizeof(double) * order->cost.stored >= 0.9 * work.budget.memory_limit())
    return;
  work.finish(optima_by_elimination(work.best().objective(), *order, work.budget));
}

}  // namespace summax::stages
