// Marginal MAP's upper bound: weighted mini-buckets, tightened, and then a search that they guide.
#pragma once

#include "summax/eliminate/bounding_order.hpp"
#include "summax/solve/stages/starts.hpp"

namespace summax::marginal::stages {

// Each sum has no more terms than this, and no term beats every factor's best.
inline void loose_bound(Work& work, const Round&) {
  AccurateSum bound(trivial_bound(work.model));
  for (const Var each : variables_where(work.model, work.goal.query, false))
    bound += std::log(work.model.states(each));
  work.best().at_most(scorer_of(work).bound(bound.value()));
}

class Bounds {
 public:
  explicit Bounds(Work& work)
      : work_(work), model_(work.model), query_(work.goal.query), budget_(work.budget) {}

  // Builds the largest mini-buckets that about `effort` allows, and returns the states they favour.
  Assignment rebuild(const Round& round, double effort) {
    Incumbent<MarginalMap>& best = work_.best();
    buckets_.reset();
    if (!sought_ && affords_any_order(kStepsPerEntry * round.nominal, model_, budget_)) {
      order_ = find_order(model_, {.last = query_, .max_steps = 2e6}, budget_);
      sought_ = true;
    }
    if (!order_) order_ = plain_order();
    const double work = order_->cost.work <= 4 * effort ? kInfinity : effort / 8;
    double max_table = largest_table(work);
    if (effort >= next_ordering_ && work < kInfinity && sought_) {
      next_ordering_ = effort * 8;
      order_ = find_bounding_order(model_, {weights_of(query_), max_table}, budget_);
      max_table = largest_table(work);
    }
    const bool fits = sizeof(double) * order_->cost.stored < budget_.memory_left() / 2;
    work_.state<NarrowestOrder>().exact_work = fits ? order_->cost.work : kInfinity;
    Buckets buckets = sum_then_max(model_, query_, *order_, max_table);
    best.at_most(scorer_of(work_).bound(buckets.run(budget_)));
    const double passes = std::min(8.0, 4 * effort / (kMessageWork * buckets.plan().size()));
    for (int pass = 1, idle = 0; pass <= passes && idle < 2 && !work_.finished(); ++pass) {
      const double before = buckets.value();
      best.at_most(scorer_of(work_).bound(buckets.tighten(budget_)));
      const double gap = best.solution().possible() ? best.gap() : 0;
      idle = before - buckets.value() > kWorthwhileShare * gap ? 0 : idle + 1;
    }
    return buckets_.emplace(std::move(buckets)).decode();
  }

  void close_gap(double effort) {
    if (!buckets_ || !scorer_of(work_).exact() || !sought_) return;
    const BucketPlan tree(model_, *order_, kInfinity, &budget_);
    BranchAndBound search(scorer_of(work_), tree, *buckets_, budget_, effort);
    Incumbent<MarginalMap>& best = work_.best();
    best.improve([&](Solution& solution) { search.improve(solution, effort / 2); });
    if (work_.finished()) return;
    const double gap = best.gap();
    best.improve([&](Solution& solution) {
      search.close_gap(solution, 2 * effort);
      // A search that has closed much of the gap may well close the rest.
      if (best.gap() < gap * 2 / 3) search.close_gap(solution, 6 * effort);
    });
  }

 private:
  static constexpr double kWorthwhileShare = 0.02;
  static constexpr double kMessageWork = 400;  // of one pass of tightening, beyond its tables

  [[nodiscard]] Order plain_order() const {
    Scorer& scorer = scorer_of(work_);
    Order order{numbers_below(model_.variable_count()), Order::none().cost};
    if (scorer.exact()) std::ranges::copy(scorer.tree().tree().order(), order.variables.begin());
    std::ranges::stable_partition(order.variables, [&](Var each) { return query_[each] == 0; });
    return order;
  }

  [[nodiscard]] double largest_table(double work) const {
    for (double table = 8;; table *= 2) {
      const Buckets plan = sum_then_max(model_, query_, *order_, 2 * table);
      const double bytes = plan.bytes() + (plan.exact() ? 0 : plan.tightening_bytes());
      if (bytes > budget_.memory_left() / 2 || plan.cost().work > work) return table;
      if (plan.exact()) return 2 * table;
    }
  }

  Work& work_;
  const Model& model_;
  Query query_;
  Budget& budget_;
  std::optional<Order> order_;
  bool sought_ = false;  // the order is more than the plain one
  std::optional<Buckets> buckets_;
  double next_ordering_ = 1e7;
};

// Where scores are slow this comes before them, so that a deadline still finds a bound.
template <bool kIfSlow>
void first_mini_buckets(Work& work, const Round& round) {
  if (scorer_of(work).is_slow() == kIfSlow)
    work.state<Bounds>(work).rebuild(round, round.work / work.budget[tuning::kMarginalGrowth]);
}

inline void mini_buckets(Work& work, const Round& round) {
  start_from(work, work.state<Bounds>(work).rebuild(round, round.work), round);
}

inline void branch_and_bound(Work& work, const Round& round) {
  work.state<Bounds>(work).close_gap(round.work);
}

}  // namespace summax::marginal::stages
