// Improves marginal MAP's best states by single changes and by blocks.
#pragma once

#include "summax/solve/marginal_strategy.hpp"

namespace summax::marginal::stages {

// On narrow sums, single changes take the easy gains far faster than blocks do.
inline void polish(Work& work, const Round&) {
  Scorer& scorer = scorer_of(work);
  if (work.assignment().empty() || !scorer.exact() ||
      scorer.work() > 4 * IncrementalSum::kBucketWork * work.model.variable_count())
    return;
  work.best().improve([&](Solution& best) {
    LocalSearch search(scorer, best, work.budget);
    change_single_variables(search, 1);
  });
}

inline void settle_best(Work& work, BlockSearch& blocks) {
  work.best().improve(
      [&](Solution& best) { settle(work, blocks, best, scorer_of(work).variables()); });
}

inline void first_blocks(Work& work, const Round&) { settle_best(work, small_blocks(work)); }

inline void large_blocks(Work& work, const Round& round) {
  const double small = work.budget[tuning::kSmallBlock];
  auto& blocks = work.state<BlockSearch, struct Large>(scorer_of(work), small,
                                                       Random(work.budget.seed(), 2), work.budget);
  const double aim = std::min(8 * round.work / scorer_of(work).variables().size(),
                              work.budget[tuning::kLargestBlock]);
  blocks.aim_at(std::max(aim, small));
  settle_best(work, blocks);
}

// Kicks a copy of the best states out of their optimum, and keeps what settles higher.
inline void perturbation(Work& work, const Round& round) {
  Scorer& scorer = scorer_of(work);
  if (!scorer.exact()) return;
  BlockSearch& blocks = small_blocks(work);
  const auto work_done = [&] { return blocks.work_done() + scorer.work_done(); };
  const double end = work_done() + 2 * round.work;
  while (work.best().solution().possible() && !work.finished() && work_done() < end) {
    Solution trial = work.best().solution();
    LocalSearch search(scorer, trial, work.budget);
    settle(work, blocks, trial, blocks.perturb(search));
    merge(work, trial.assignment);
  }
}

}  // namespace summax::marginal::stages
