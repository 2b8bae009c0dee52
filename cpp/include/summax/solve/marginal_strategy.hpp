// How the driver runs marginal MAP, and what its stages have in common. Work is in table entries.
#pragma once

#include <functional>

#include "summax/marginal_map/block_search.hpp"
#include "summax/solve/driver.hpp"

namespace summax {
namespace marginal {

inline constexpr double kStepsPerEntry = 10;  // an entry of a sum costs this many of MAP's steps

struct Question {
  std::vector<std::uint8_t> query;
  // Asked only where the sum is out of reach: true gives up, rather than estimate the scores.
  std::function<bool()> gives_up{};
  bool simplified = false;
};

// The first start, in case the deadline comes before its score. Zeros if messages do not fit.
struct FirstStart {
  Assignment states;
};

struct NarrowestOrder {
  double exact_work = kInfinity;  // of plain elimination, if that fits in memory
};

}  // namespace marginal

template <>
struct Strategy<marginal::MarginalMap> {
  using Work = Workspace<marginal::MarginalMap>;
  using Goal = marginal::Question;
  using Result = MarginalMapResult;

  static marginal::MarginalMap objective(Work& work) {
    return {work.state<marginal::Scorer>(work.model, work.goal.query, work.budget)};
  }
  static bool wants_all(const Goal&) { return false; }
  static bool is_exact(const Result& result) { return result.score_exact; }
  static Solution& solution(Result& result) { return result.solution; }
  static Result conclude(Work& work, Status status) {
    marginal::Scorer& scorer = work.best().objective().scorer;
    Solution best = work.best().take(status);
    if (!best.assignment.empty() || best.proved()) return {std::move(best), scorer.exact(), {}};
    best.assignment = work.state<marginal::FirstStart>(zeros_for(work.model)).states;
    best.score = std::min(scorer.hurried_score(best.assignment), best.bound);
    return {std::move(best), false, {}};
  }
  // Simplifying rounds its sums.
  static void lift(const Reduction& reduction, Result& result) {
    double& bound = result.solution.bound;
    if (!result.solution.proved())
      bound = marginal::Allowance(reduction.source()).bound(bound).value;
  }

  static Growth growth(const Budget& budget) {
    return {budget[tuning::kMarginalFirstWork], budget[tuning::kMarginalGrowth],
            budget[tuning::kMarginalLargestWork]};
  }
  static double least_work(Work& work) {
    return work.budget[tuning::kMarginalWorkPerVariable] * work.model.variable_count();
  }
  static bool is_stalled(Work& work, const Round& round, const Solution& before) {
    const double last =
        std::min(work.budget[tuning::kMarginalLastWork], work.budget[tuning::kMarginalLargestWork]);
    if (round.work >= last) return true;
    const bool progress =
        work.best().score() > before.score || work.best().gap() < (before.bound - before.score) / 2;
    return round.work >= work.budget[tuning::kMarginalPatience] && !progress &&
           work.state<marginal::NarrowestOrder>().exact_work >= last;
  }
};

namespace marginal {

using Work = Workspace<MarginalMap>;

inline Scorer& scorer_of(Work& work) { return work.best().objective().scorer; }

// Takes all of `states`, or the parts that help. Returns their own score.
inline double merge(Work& work, const Assignment& states) {
  if (states.empty() || work.finished()) return kForbidden;
  const Assignment before = work.assignment();
  const double score = work.best().offer(states);
  if (before.empty() || !work.best().solution().possible() || !scorer_of(work).exact())
    return score;
  work.best().improve([&](Solution& best) {
    LocalSearch search(scorer_of(work), best, work.budget);
    fuse(search, best.assignment == before ? states : before);
  });
  return score;
}

// Re-solves blocks around `centres` while that gains. `solution` may be the incumbent's own.
inline void settle(Work& work, BlockSearch& blocks, Solution& solution,
                   const std::vector<Var>& centres) {
  if (!solution.possible() || work.finished()) return;
  LocalSearch search(scorer_of(work), solution, work.budget);
  blocks.settle(search, centres, [&] { work.best().record(); });
}

inline BlockSearch& small_blocks(Work& work) {
  return work.state<BlockSearch>(scorer_of(work), work.budget[tuning::kSmallBlock],
                                 Random(work.budget.seed(), 1), work.budget);
}

}  // namespace marginal
}  // namespace summax
