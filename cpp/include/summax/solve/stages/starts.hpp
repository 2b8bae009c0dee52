// Starting points for marginal MAP: from message passing, MAP, annealing and backtracking.
#pragma once

#include "summax/marginal_map/repair.hpp"
#include "summax/solve/map.hpp"
#include "summax/solve/marginal_strategy.hpp"

namespace summax::marginal::stages {

inline Assignment decode(Work& work, Rule rule, bool reweighted, bool short_run) {
  MessageOptions options;
  options.rule = rule;
  options.reweighted = reweighted;
  if (short_run) {
    options.max_iterations = 30;
    options.tolerance = 1e-3;
  }
  Budget part = work.budget.part();
  Solution start = pass_messages(work.model, work.goal.query, options, part).solution;
  if (start.bound == kForbidden) work.best().at_most({kForbidden});
  return std::move(start.assignment);
}

// Estimated scores allow little improvement afterwards, so only those starts run in full.
inline void start_from(Work& work, Rule rule, bool reweighted) {
  if (work.finished()) return;
  work.budget.check();
  merge(work, decode(work, rule, reweighted, scorer_of(work).exact()));
}

// Improves the states on their own first, so that they can lead to another optimum.
inline void start_from(Work& work, Assignment states, const Round& round) {
  if (states.empty() || work.finished()) return;
  double score = merge(work, states);
  if (score == kForbidden) {
    const double penalty = std::max(4.0, typical_loss(work.model)) *
                           std::exp2(work.random.below(3)) * (round.number + 1);
    states = repair(scorer_of(work), states, penalty, work.budget[tuning::kSmallBlock],
                    Random(work.random.bits()), work.budget);
    score = merge(work, states);
  }
  Solution own{std::move(states), score};
  settle(work, small_blocks(work), own, scorer_of(work).variables());
  merge(work, own.assignment);
}

inline void decode_first_start(Work& work, const Round&) {
  work.state<FirstStart>(decode(work, Rule::mixed_product, false, true));
}

inline void score_first_start(Work& work, const Round&) {
  merge(work, work.state<FirstStart>(zeros_for(work.model)).states);
  // With no choice to make, an estimate is all that there is to find.
  if (scorer_of(work).variables().empty() && !work.finished()) return work.stop(Status::stalled);
  if (!scorer_of(work).exact()) start_from(work, Rule::mixed_product, false);
}

inline bool affords_more_starts(const Work& work, const Round& round) {
  return round.affords(work.budget[tuning::kWorkPerFactor] * work.model.factor_count());
}

// On a large model, early rounds do better to improve one start than to make more.
inline void more_starts(Work& work, const Round& round) {
  const bool improvable = scorer_of(work).exact() && work.best().solution().possible();
  if (improvable && !affords_more_starts(work, round)) return;
  if (std::exchange(work.state<bool, struct Started>(), true)) return;
  start_from(work, Rule::hybrid, false);
  start_from(work, Rule::hybrid, true);
  start_from(work, Rule::sum_product, false);
}

struct NextMapWork;

// MAP starts afresh each time, so a turn waits until it has far more work than the last.
// The last turn has no limit.
template <bool kLast>
void map_start(Work& work, const Round& round) {
  const double share = kLast ? kInfinity : work.budget[tuning::kMapShare];
  const bool sums = !variables_where(work.model, work.goal.query, false).empty();
  const double allowed = share * round.work * (sums ? 1 : 8);
  double& next = work.state<double, NextMapWork>();
  if (allowed <= next) return;
  RoundLimit last = allowed < kInfinity ? 0 : kUntilDone;
  while (work_of_round(last, work.budget) < std::min(allowed, work.budget[tuning::kLargestWork]))
    ++last;
  Budget part = work.budget.part();
  const Solution map = find_map(work.model, part, last);
  next = map.proved() ? kInfinity : work.budget[tuning::kMarginalGrowth] * allowed;
  if (!sums || map.bound == kForbidden) {
    merge(work, map.assignment);
    work.best().at_most(scorer_of(work).bound(map.bound));
    if (map.proved() && scorer_of(work).exact()) work.best().prove();
  }
  start_from(work, map.assignment, round);
}

// The query's best states, with a likely one for each summed variable. None if sums are estimated.
inline Assignment completed_best(Work& work) {
  if (!work.best().solution().possible() || !scorer_of(work).exact()) return {};
  scorer_of(work).load(work.assignment());
  return scorer_of(work).likely_states();
}

// Annealing of all the variables drifts towards states with many good completions.
inline void annealing(Work& work, const Round& round) {
  const Assignment start = completed_best(work);
  if (start.empty()) return;
  const Terms terms(scorer_of(work).graph(), &work.budget);  // not kept: the bounds need the room
  Annealer annealer(terms, work.budget);
  const double sweeps = round.work * kStepsPerEntry / annealer.sweep_work();
  const double length = std::max(3 * std::sqrt(sweeps),
                                 scorer_of(work).work() * kStepsPerEntry / annealer.sweep_work());
  std::vector<Assignment> found(static_cast<std::size_t>(1 + sweeps / length), start);
  const std::uint64_t seed = work.random.bits();
  parallel_for(work.budget, found.size(), [&](std::size_t run) {
    Random random(seed, run);
    const double heat = std::exp2(random.uniform(-2, 1));
    found[run] =
        annealer.run(std::move(found[run]), heat,
                     static_cast<std::int64_t>(std::min(sweeps, length)), random, work.budget);
  });
  for (const Assignment& states : found) {
    if (work.model.score(states) > kForbidden) merge(work, states);
  }
}

// Asks for half the loss of the best states, which turns large penalties into constraints, and so
// finds the few assignments that pay none of them.
inline void backtracking(Work& work, const Round& round) {
  const Assignment guide = affords_more_starts(work, round) ? completed_best(work) : Assignment();
  if (guide.empty()) return;
  const double cutoff = (work.model.score(guide) + trivial_bound(work.model)) / 2;
  Backtracker search(work.model, cutoff, work.state<summax::stages::BacktrackingState>().failures,
                     work.budget);
  if (!search.has_constraints()) return;
  Assignment found;
  search.run(guide, round.work * kStepsPerEntry, [&](Assignment states) {
    found = std::move(states);
    return work.model.score(found) + scorer_of(work).rounding_of(cutoff);
  });
  start_from(work, std::move(found), round);
}

}  // namespace summax::marginal::stages
