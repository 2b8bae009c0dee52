// The upper bound: weighted mini-buckets, tightened, and then a search that they guide.
#pragma once

#include <optional>

#include "summax/eliminate/bounding_order.hpp"
#include "summax/marginal_map/branch_and_bound.hpp"
#include "summax/marginal_map/standing.hpp"
#include "summax/model/scale.hpp"

namespace summax::marginal {

// Each sum has no more terms than this, and no term beats every factor's best.
inline double loose_bound(const Model& model, Query query) {
  AccurateSum bound;
  for (const Var each : variables_where(model, query, false)) bound += std::log(model.states(each));
  return (bound += trivial_bound(model)).value();
}

class Bounds {
 public:
  explicit Bounds(Standing& standing)
      : standing_(standing), model_(standing.scorer.model()), budget_(standing.budget) {}

  // Of plain elimination, if that fits in memory.
  [[nodiscard]] double exact_work() const {
    const bool fits = order_ && sizeof(double) * order_->cost.stored < budget_.memory_left() / 2;
    return fits ? order_->cost.work : kInfinity;
  }

  // Builds the largest mini-buckets that about `effort` allows, and returns the states they favour.
  Assignment rebuild(double effort) {
    buckets_.reset();
    if (!order_)
      order_ = is_huge() ? plain_order()
                         : find_order(model_, {.last = query(), .max_steps = 2e6}, budget_);
    const double work = order_->cost.work <= 4 * effort ? kInfinity : effort / 8;
    double max_table = largest_table(work);
    if (effort >= next_ordering_ && work < kInfinity && !is_huge()) {
      next_ordering_ = effort * 8;
      order_ = find_bounding_order(model_, {weights_of(query()), max_table}, budget_);
      max_table = largest_table(work);
    }
    Buckets buckets = sum_then_max(model_, query(), *order_, max_table);
    standing_.bound_by(buckets.run(budget_));
    const double passes = std::min(8.0, 4 * effort / (kMessageWork * buckets.message_count()));
    for (int pass = 1, idle = 0; pass <= passes && idle < 2 && !standing_.finished(); ++pass) {
      const double before = buckets.value();
      standing_.bound_by(buckets.tighten(budget_));
      const double gap = standing_.best.possible() ? standing_.gap() : 0;
      idle = before - buckets.value() > kWorthwhileShare * gap ? 0 : idle + 1;
    }
    return buckets_.emplace(std::move(buckets)).decode();
  }

  void close_gap(double effort) {
    if (!buckets_ || !standing_.scorer.exact() || is_huge()) return;
    const BucketPlan tree(model_, *order_, kInfinity, &budget_);
    BranchAndBound search(standing_.scorer, tree, *buckets_, budget_);
    search.improve(standing_.best, effort / 2);
    standing_.record();
    const double gap = standing_.gap();
    search.close_gap(standing_.best, 2 * effort);
    // A search that has closed much of the gap may well close the rest.
    if (standing_.gap() < gap * 2 / 3) search.close_gap(standing_.best, 6 * effort);
    standing_.record();
  }

 private:
  static constexpr double kWorthwhileShare = 0.02;
  static constexpr double kMessageWork = 400;  // of one pass of tightening, beyond its tables

  [[nodiscard]] Query query() const { return standing_.scorer.query(); }

  // Exact separators, which both ordering and search work out, grow with the square of the size.
  [[nodiscard]] bool is_huge() const { return model_.variable_count() > 10000; }

  [[nodiscard]] Order plain_order() const {
    Scorer& scorer = standing_.scorer;
    Order order{{}, Order::none().cost};
    for (Var step = 0; step < model_.variable_count(); ++step) {
      order.variables.push_back(scorer.exact() ? scorer.tree().tree().variable_at(step) : step);
    }
    std::ranges::stable_partition(order.variables, [&](Var each) { return query()[each] == 0; });
    return order;
  }

  [[nodiscard]] double largest_table(double work) const {
    for (double table = 8;; table *= 2) {
      const Buckets plan = sum_then_max(model_, query(), *order_, 2 * table);
      const double bytes = plan.bytes() + (plan.exact() ? 0 : plan.tightening_bytes());
      if (bytes > budget_.memory_left() / 2 || plan.cost().work > work) return table;
      if (plan.exact()) return 2 * table;
    }
  }

  Standing& standing_;
  const Model& model_;
  Budget& budget_;
  std::optional<Order> order_;
  std::optional<Buckets> buckets_;
  double next_ordering_ = 1e7;
};

}  // namespace summax::marginal
