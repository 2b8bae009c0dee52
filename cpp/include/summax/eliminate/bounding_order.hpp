// An order for mini-buckets. The narrowest order is often a poor one: a sweep overflows the cap at
// every step, where min-fill first settles most of the graph exactly. No count of splits predicts
// the bound well, so candidates are judged by their own bound under a smaller cap.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "summax/eliminate/buckets.hpp"

namespace summax {

// Always finds one, with the maximised variables last. Its `cost` is that of no cap.
inline Order find_bounding_order(const Model& model, const BucketOptions& options, Budget& budget) {
  constexpr int kMaxTrials = 16;
  std::vector<std::uint8_t> last;
  for (const double weight : options.weights) last.push_back(weight == 0 ? 1 : 0);
  Order best = find_order(model, {.last = last, .max_steps = 5e6}, budget);
  if (best.cost.largest <= options.max_table) return best;
  const ordering::CoreGraph core = ordering::core_of(model, last, budget);
  const double cap = std::min(options.max_table, std::max(0x1p10, options.max_table / 128));
  double steps = 0;
  const auto bound_of = [&](const Order& order) {
    Buckets trial(model, order, {options.weights, cap}, &budget);
    steps += 4 * trial.cost().work + 1000.0 * trial.plan().size();
    trial.run(budget);
    return trial.tighten(budget);
  };
  double least = bound_of(best);
  const double max_steps = std::max(3e7, model.variable_count() * options.max_table / 4);
  Random random(budget.seed(), 1);
  for (int trial = 0; core.size() > 0 && trial < kMaxTrials; ++trial) {
    const auto rule = trial == 0 ? ordering::GreedyRule{} : ordering::GreedyRule::drawn(random);
    Order order = ordering::greedy_order(core, rule, random, Order::none().cost, steps, budget);
    order.variables = core.whole_order(order.variables);
    if (const double bound = bound_of(order); bound < least) {
      least = bound;
      best = std::move(order);
    }
    if (steps > max_steps) break;
  }
  return best;
}

}  // namespace summax
