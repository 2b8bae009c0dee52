// Finds an elimination order, with effort in proportion to what the elimination will cost.
// Effort is counted in steps and never in seconds, so the order depends only on the input and seed.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "summax/order/bucket_plan.hpp"
#include "summax/order/greedy_order.hpp"
#include "summax/order/reorder.hpp"
#include "summax/order/sweep_order.hpp"
#include "summax/order/wide_graphs.hpp"

namespace summax {

// An order from an earlier question about the same variables, which must respect `last`.
struct OrderHint {
  std::span<const Var> variables{};
  double accepted_work = 0;  // at this cost or less it is taken with no search
};

struct OrderOptions {
  std::span<const std::uint8_t> last{};  // by variable: nonzero ones go after all the others
  double max_table = kInfinity;          // no order is found if a bucket's table must be larger
  double effort = 0.05;                  // steps of search for each entry of the best order's work
  double max_steps = 3e7;                // ends the search; a step takes a few nanoseconds
  OrderHint hint{};
};

namespace ordering {

// Restarts often gain this factor, so an order that misses the cap by less is worth improving.
inline constexpr double kNearMiss = 256;
inline constexpr double kHopelessTable = 0x1p60;

class OrderSearch {
 public:
  OrderSearch(const Model& model, const OrderOptions& options, Budget& budget)
      : model_(model), options_(options), budget_(budget) {}

  Order run(const Order& incumbent) {
    // A hint need not take the leaves first, as the core's own orders do.
    if (incumbent.found && core_.size() > 0) measure(core_.vertices_in(incumbent.variables));
    if (core_.size() == 0) {
      best_ = std::move(core_.peeled);
    } else if (!too_dense(core_.neighbours, options_.max_table)) {
      try_standard_orders();
      improve();
    }
    budget_.spend(steps_ + model_.variable_count());
    return fits(best_.cost) ? std::move(best_) : Order::none();
  }

 private:
  [[nodiscard]] bool fits(const EliminationCost& cost) const {
    return cost.largest <= options_.max_table;
  }
  [[nodiscard]] bool worth(double more_steps) const {
    const double work = best_.cost.work * std::min(1.0, options_.max_table / best_.cost.largest);
    return best_.cost.work == kInfinity || steps_ + more_steps < options_.effort * work;
  }
  [[nodiscard]] bool unsatisfied() const {
    return !best_.found || !fits(best_.cost) || worth(pass_steps_);
  }
  [[nodiscard]] EliminationCost limit() const {
    if (best_.found && !fits(best_.cost)) return {best_.cost.largest, kInfinity, kInfinity};
    return {options_.max_table * (best_.found ? 1 : kNearMiss), best_.cost.work, kInfinity};
  }

  void try_standard_orders() {
    if (unsatisfied()) try_sweeps(0);
    if (!best_.found && has_dense_minor(core_.neighbours, options_.max_table, budget_)) return;
    if (unsatisfied()) try_greedy({.degree = 0.02});
    if (unsatisfied()) try_greedy({.weighted = true, .degree = -0.5});
    if (unsatisfied() && steps_ < options_.max_steps) try_greedy({.fill = 0.001, .degree = 1});
  }

  // Restarts get a fifth of the effort, and the best order's regions the rest.
  void improve() {
    std::optional<RegionSearch> regions;
    double restart_steps = steps_;
    for (int round = 1; best_.found && steps_ < patience() && worth(pass_steps_);) {
      if (5 * restart_steps < steps_ || best_.cost.largest > kHopelessTable) {
        const double before = steps_;
        round++ % 16 == 0 ? try_sweeps(random_.below(core_.size()))
                          : try_greedy(GreedyRule::drawn(random_));
        restart_steps += steps_ - before;
        if (regions && best_.cost.work < regions->order().cost.work) regions.reset();
      } else {
        if (!regions) regions.emplace(model_, core_, best_, budget_);
        regions->attempt(random_, steps_);
        if (regions->order().cost.work < best_.cost.work) offer(regions->order());
        budget_.check();
      }
    }
  }
  [[nodiscard]] double patience() const {
    return std::min(options_.max_steps, 4 * last_gain_ + 4e7);
  }

  void try_greedy(const GreedyRule& rule) {
    const Order order = greedy_order(core_, rule, random_, limit(), steps_, budget_);
    if (!order.found) return;
    if (order.cost.work == kInfinity) return measure(order.variables);
    offer({core_.whole_order(order.variables), order.cost});
  }

  void try_sweeps(Var origin) {
    const std::vector<Var> levels = level_sweep(core_.neighbours, origin);
    measure(levels);
    if (unsatisfied()) measure(frugal_sweep(core_.neighbours, levels, budget_));
  }

  void measure(std::span<const Var> vertices) {
    Order order{core_.whole_order(vertices), {}};
    order.cost = BucketPlan::cost_of(model_, order.variables, limit().largest, budget_);
    steps_ += pass_steps_;
    offer(std::move(order));
  }

  void offer(Order order) {
    if (!order.found || order.cost.largest > limit().largest) return;
    const auto rank = [&](const Order& one) {
      return std::tuple(!one.found, std::max(one.cost.largest, options_.max_table), one.cost.work);
    };
    if (rank(order) >= rank(best_)) return;
    best_ = std::move(order);
    if (best_.cost.work < 0.7 * work_at_last_gain_) {
      work_at_last_gain_ = best_.cost.work;
      last_gain_ = steps_;
    }
  }

  const Model& model_;
  const OrderOptions& options_;
  Budget& budget_;
  CoreGraph core_ = core_of(model_, options_.last, budget_);
  Random random_{budget_.seed()};
  double pass_steps_ = 30.0 * core_.size() + 5.0 * core_.neighbours.items().size();
  double steps_ = 0;
  double last_gain_ = 0;  // in steps
  double work_at_last_gain_ = kInfinity;
  Order best_ = Order::none();
};

// No graph is narrower than a part of it, so one wide neighbourhood refuses a huge model.
inline bool has_wide_part(const Model& model, double max_table, Budget& budget) {
  const auto sampled = static_cast<Var>(budget[tuning::kSampleVariables]);
  if (max_table == kInfinity || model.variable_count() / 8 < sampled) return false;
  const OrderOptions quick{.max_table = max_table * kNearMiss, .effort = 0};
  return !OrderSearch(sample_of(model, sampled), quick, budget).run(Order::none()).found;
}

}  // namespace ordering

inline Order find_order(const Model& model, const OrderOptions& options, Budget& budget) {
  Order hinted = Order::none();
  if (const std::span<const Var> hint = options.hint.variables; !hint.empty()) {
    const EliminationCost cost = BucketPlan::cost_of(model, hint, options.max_table, budget);
    if (cost.largest <= options.max_table) hinted = {{hint.begin(), hint.end()}, cost};
    if (hinted.cost.work <= options.hint.accepted_work) return hinted;
  }
  if (!hinted.found && ordering::has_wide_part(model, options.max_table, budget))
    return Order::none();
  const Budget::Reservation graphs =
      budget.reserve(64.0 * model.variable_count() + 24.0 * model.factor_count());
  return ordering::OrderSearch(model, options, budget).run(hinted);
}

}  // namespace summax
