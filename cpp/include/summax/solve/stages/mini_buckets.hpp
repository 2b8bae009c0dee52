// A bound from mini-buckets, and under it a breadth-first branch and bound with a beam.
#pragma once

#include "summax/eliminate/bounding_order.hpp"
#include "summax/search/beam.hpp"
#include "summax/solve/stages/dual_ascent.hpp"
#include "summax/solve/stages/map_elimination.hpp"

namespace summax::stages {

inline constexpr double kChoiceWork = 60;

// Finishes the run if the beam misses nothing that is wanted. Returns the choices that it kept.
inline double search_by_beam(Workspace<Map>& work, const Model& guide, const Order& order,
                             const BucketPlan& guide_tree, const Buckets& buckets,
                             std::size_t width) {
  constexpr double kGuideRounding = 1e-8;
  Incumbent<Map>& best = work.best();
  Map& objective = best.objective();
  const bool had_reference = best.score() > kForbidden;
  const double reference = had_reference ? best.score() : buckets.value();
  const bool ties_matter = objective.ties_matter(reference);
  const double allowance =
      std::min(buckets.value() - best.cutoff(), std::numeric_limits<double>::max());
  const double margin =
      ties_matter ? objective.tolerance().of_ties(reference) + kGuideRounding * objective.unit()
                  : -kInfinity;
  const BeamSearch beam(guide, guide_tree, buckets, allowance, margin, width, work.budget);
  work.budget.spend(kChoiceWork * beam.choices());
  DecisionGraph found;
  if (beam.found()) {
    const BucketPlan tree(work.model, order, kInfinity, &work.budget);
    found = TieJudge(work.model, tree, beam, work.goal.ties, work.budget).run();
    best.offer(found.first(work.model.variable_count()));
  }
  if (const double missed = beam.bound_on_missed(); missed >= best.cutoff()) {
    best.at_most(Bound::above(std::max(missed, best.score()),
                              2 * objective.tolerance().of_arithmetic(missed)));
  } else if (best.score() == kForbidden || !ties_matter) {
    best.prove();
  } else if (had_reference && beam.found()) {
    work.finish(proved_optima(work.model, std::move(found)));
  }
  return beam.choices();
}

struct MiniBucketState {
  std::optional<Order> order;
  double searched_with = 0;
  bool gained = true;
};

// `guide` has the model's graph and, up to rounding upwards, its scores.
inline void bound_and_search(Workspace<Map>& work, const Round& round, const Model& guide,
                             double width) {
  constexpr std::size_t kWidestBeam = std::size_t{1} << 25;
  constexpr RoundLimit kCarefulRound = 4;  // from which an order made for bounding pays
  Incumbent<Map>& best = work.best();
  Budget& budget = work.budget;
  auto& state = work.state<MiniBucketState>();
  const double passes = budget[tuning::kBucketPasses];
  double table = state.searched_with / guide.variable_count();
  if (!state.order || round.number == kCarefulRound) {
    state.order = round.number < kCarefulRound
                      ? *order_of(work)
                      : find_bounding_order(guide, {.max_table = table / passes}, budget);
  }
  while (table > 4) {
    const EliminationCost cost = BucketPlan(guide, *state.order, table, &budget).cost();
    if (cost.work <= state.searched_with / (2 * passes) &&
        48 * cost.stored < 0.9 * budget.memory_limit())
      break;
    table /= 2;
  }
  Buckets buckets(guide, *state.order, {.max_table = table}, &budget);
  double top = buckets.run(budget);
  for (int pass = 0; pass < passes / 2 && top > best.cutoff(); ++pass) {
    const double before = std::exchange(top, buckets.tighten(budget));
    if (pass > 1 && !(before - top > 0.02 * (before - best.score()))) break;
  }
  best.at_most(best.objective().bound(top, 0.5));

  if (work.finished()) return;
  const BucketPlan guide_tree(guide, *state.order, kInfinity, &budget);
  // A narrow beam is cheap, and what it finds prunes the wider ones. Few levels fill up, so the
  // width is raised for as long as the choices that were really kept fit the work and memory.
  const double room = width * guide.variable_count();
  for (auto tried = static_cast<std::size_t>(1 + width / 32);
       !work.finished() && tried < kWidestBeam;) {
    const double choices =
        1 + search_by_beam(work, guide, *state.order, guide_tree, buckets, tried);
    if (3 * choices > room || choices < static_cast<double>(tried)) return;
    tried = static_cast<std::size_t>(static_cast<double>(tried) * std::min(room / choices, 8.0));
  }
}

inline void mini_buckets(Workspace<Map>& work, const Round& round) {
  Incumbent<Map>& best = work.best();
  auto& state = work.state<MiniBucketState>();
  const double memory = work.budget.memory_limit();
  const double allowed =
      std::min(round.work / (state.gained || is_near_proof(best, work.budget) ? 1 : 4), 4 * memory);
  // Half of the memory goes to the messages and half to the beam.
  const double width = std::min(allowed / kChoiceWork, memory / 64) / work.model.variable_count();
  if (order_of(work) == nullptr || allowed <= state.searched_with || width < 4 ||
      !is_connected(work.model))
    return;
  const double gap = best.gap();
  const DualState* dual = certified_dual(work);
  const auto copy = work.budget.reserve(dual != nullptr ? work.model.unshared_bytes() : 0);
  state.searched_with = allowed;
  // The dual's messages help, unless cycles hold much of what it gained.
  if (dual != nullptr && dual->dual.cycle_count() == 0) {
    bound_and_search(work, round, dual->certificate->reparameterised(), width);
  } else {
    bound_and_search(work, round, work.model, width);
  }
  state.gained = !(best.gap() > 0.9 * gap);
}

}  // namespace summax::stages
