// Exact elimination once the round's work covers it, and until then mini-buckets and a beam.
#pragma once

#include <algorithm>
#include <optional>

#include "summax/eliminate/bounding_order.hpp"
#include "summax/optima/by_elimination.hpp"
#include "summax/search/beam.hpp"
#include "summax/solve/incumbent.hpp"

namespace summax {

// Finishes the run if the beam misses nothing that is wanted. Returns the choices that it kept.
inline double search_by_beam(const Model& model, const Model& guide, const Order& order,
                             const Buckets& buckets, std::size_t width, Incumbent& incumbent,
                             Budget& budget) {
  constexpr double kGuideRounding = 1e-8;
  const Cutoff& cutoff = incumbent.cutoff();
  const Goal& goal = cutoff.goal();
  const double reference = incumbent.score() > kForbidden ? incumbent.score() : buckets.value();
  const bool ties_matter = goal.all || !cutoff.sums_suffice(reference);
  const double allowance =
      std::min(buckets.value() - incumbent.floor(), std::numeric_limits<double>::max());
  const BucketPlan guide_tree(guide, order);
  const double margin = ties_matter
                            ? cutoff.tolerance().of_ties(reference) + kGuideRounding * cutoff.unit()
                            : -kInfinity;
  const BeamSearch beam(guide, guide_tree, buckets, allowance, margin, width, budget);
  const bool had_reference = incumbent.score() > kForbidden;
  DecisionGraph found;
  if (beam.found()) {
    const BucketPlan tree(model, order);
    found = TieJudge(model, tree, beam, goal.ties, budget).run();
    incumbent.offer(found.first(model.variable_count()));
  }
  if (beam.bound_on_missed() >= incumbent.floor()) {
    const double missed = beam.bound_on_missed();
    incumbent.bound_by(std::max(missed, incumbent.score()) +
                       cutoff.tolerance().of_arithmetic(missed) * 2);
  } else if (incumbent.score() == kForbidden) {
    incumbent.finish(infeasible());
  } else if (!ties_matter) {
    incumbent.prove();
  } else if (had_reference && beam.found()) {
    incumbent.finish(proved_optima(model, std::move(found)));
  }
  return beam.choices();
}

class BucketStage {
 public:
  BucketStage(const Model& model, Incumbent& incumbent, Budget& budget)
      : model_(model), incumbent_(incumbent), budget_(budget) {}

  // Null until eliminate() has found one.
  [[nodiscard]] const Order* order() const { return order_ && order_->found ? &*order_ : nullptr; }

  void eliminate(const Round& round) {
    const double cap = model_.variable_count() <= kMostSearched ? kInfinity : kWidestLarge;
    if (!order_ || (order_->found && round.number % 2 == 0 && round.number <= 6)) {
      Order order = find_order(model_, {.max_table = cap, .max_steps = round.work / 50}, budget_);
      if (!order_ || order.cost.work < order_->cost.work) order_ = std::move(order);
    }
    if (order_->cost.work > 3 * round.work || !fits(8 * order_->cost.stored)) return;
    incumbent_.finish(optima_by_elimination(model_, *order_, incumbent_.cutoff(), budget_));
  }

  [[nodiscard]] bool can_search(const Round& round) const {
    return order() != nullptr && affordable(round) > searched_with_ &&
           width_for(affordable(round)) >= 4;
  }

  // `guide` has the model's graph and, up to rounding upwards, its scores.
  void search(const Round& round, const Model& guide) {
    const double variables = model_.variable_count();
    const double work = searched_with_ = affordable(round);
    const double width = width_for(work);
    double table = work / variables;
    const auto too_costly = [&] {
      const EliminationCost cost =
          Buckets(guide, *bounding_order_, {.max_table = table}, &budget_).cost();
      return cost.work > work / (2 * kPasses) || !fits(48 * cost.stored);
    };
    if (!bounding_order_ || round.number == kCarefulRound) {
      bounding_order_ = round.number < kCarefulRound
                            ? *order_
                            : find_bounding_order(guide, {.max_table = table / kPasses}, budget_);
    }
    while (table > 4 && too_costly()) table /= 2;
    Buckets buckets(guide, *bounding_order_, {.max_table = table}, &budget_);
    double top = buckets.run(budget_);
    for (int pass = 0; pass < kPasses / 2 && top > incumbent_.floor(); ++pass) {
      const double before = std::exchange(top, buckets.tighten(budget_));
      if (pass > 1 && !(before - top > 0.02 * (before - incumbent_.score()))) break;
    }
    if (top == kForbidden) return incumbent_.finish(infeasible());
    const Tolerance& tolerance = incumbent_.cutoff().tolerance();
    incumbent_.bound_by(top + tolerance.of_arithmetic(top) / 2);
    if (incumbent_.finished()) return;

    // A narrow beam is cheap, and what it finds prunes the wider ones. Few levels fill up, so the
    // width is raised for as long as the choices that were really kept fit the work and memory.
    const double room = width * variables;
    auto tried = static_cast<std::size_t>(1 + width / 32);
    while (!incumbent_.finished() && tried < kWidestBeam) {
      const double choices =
          1 + search_by_beam(model_, guide, *bounding_order_, buckets, tried, incumbent_, budget_);
      if (3 * choices > room || choices < static_cast<double>(tried)) return;
      tried = static_cast<std::size_t>(static_cast<double>(tried) * std::min(room / choices, 8.0));
    }
  }

 private:
  static constexpr int kPasses = 16;
  static constexpr std::size_t kWidestBeam = std::size_t{1} << 25;
  static constexpr RoundLimit kCarefulRound = 4;  // from which an order made for bounding pays
  static constexpr Var kMostSearched = 5000;
  static constexpr double kWidestLarge = 0x1p26;

  [[nodiscard]] double affordable(const Round& round) const {
    return std::min(round.work, 4 * budget_.memory_limit());
  }
  // Half of the memory goes to the messages and half to the beam.
  [[nodiscard]] double width_for(double work) const {
    return std::min(work / 60, budget_.memory_limit() / 64) / model_.variable_count();
  }
  [[nodiscard]] bool fits(double bytes) const { return bytes < 0.9 * budget_.memory_limit(); }

  const Model& model_;
  Incumbent& incumbent_;
  Budget& budget_;
  std::optional<Order> order_;
  std::optional<Order> bounding_order_;
  double searched_with_ = 0;
};

}  // namespace summax
