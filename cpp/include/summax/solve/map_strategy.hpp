// How the driver runs MAP, and what its stages have in common.
#pragma once

#include "summax/model/terms.hpp"
#include "summax/optima/lift.hpp"
#include "summax/search/neighbourhoods.hpp"
#include "summax/solve/driver.hpp"

namespace summax {

inline bool is_near_proof(Incumbent<Map>& best, const Budget& budget) {
  return best.gap() < budget[tuning::kNearProof] * best.objective().unit();
}

template <>
struct Strategy<Map> {
  using Goal = summax::Goal;
  using Result = OptimaResult;

  static Map objective(Workspace<Map>& work) { return Map(work.model, work.goal); }
  static bool wants_all(const Goal& goal) { return goal.all; }
  static bool is_exact(const Result&) { return true; }
  static Solution& solution(Result& result) { return result.best; }
  static Result conclude(Workspace<Map>& work, Status status) {
    if (work.best().solution().bound == kInfinity) work.best().at_most({trivial_bound(work.model)});
    return {work.best().take(status), {}};
  }
  // The assignment has been lifted already.
  static void lift(const Reduction& reduction, Result& result) {
    assert(!result.best.possible() ||
           reduction.source().score(result.best.assignment) == result.best.score);
    if (!result.optima.empty()) result.optima = summax::lift(reduction, result.optima);
  }

  static Growth growth(const Budget& budget) {
    return {budget[tuning::kFirstWork], budget[tuning::kGrowth], budget[tuning::kLargestWork]};
  }
  static double least_work(Workspace<Map>& work) {
    const Terms* terms = work.find<Terms>();
    return work.budget[tuning::kWorkPerTerm] *
           (terms != nullptr ? terms->count() : work.model.factor_count());
  }
  // A proof often comes all at once, after rounds with nothing to show. That is worth waiting for
  // when it is near, and most of all when the caller gets nothing without it.
  static bool is_stalled(Workspace<Map>& work, const Round& round, const Solution& before) {
    const Budget& budget = work.budget;
    const double more = !is_near_proof(work.best(), budget) ? 1 : work.goal.all ? 16 : 4;
    if (round.work < std::min(more * budget[tuning::kPatience], budget[tuning::kLargestWork]))
      return false;
    return round.work >= budget[tuning::kLargestWork] / 5 ||
           !(work.best().gap() < budget[tuning::kClosing] * (before.bound - before.score));
  }
};

// The entry point through which the stages recurse. `start` is any assignment, possible or not.
inline OptimaResult maximise(const Model& model, const Assignment& start, const Goal& goal,
                             RoundLimit last, Budget& budget);

inline double work_of_round(RoundLimit round, const Budget& budget) {
  return Strategy<Map>::growth(budget).work(round);
}

// Solves parts. They need budgets of their own, to keep their scores out of the caller's trace.
inline Subsolver subsolver(RoundLimit last, const Budget& budget) {
  constexpr double kBytesPerWork = 16;
  return {[last](const Model& part, const Assignment& start, const Goal& goal, Budget& own) {
            return maximise(part, start, goal, last, own);
          },
          kBytesPerWork * work_of_round(last, budget)};
}

inline const Terms& terms_of(Workspace<Map>& work) {
  return work.state<Terms>(work.graph(), &work.budget);
}

// Takes the better parts of the candidate.
inline void merge(Workspace<Map>& work, const Assignment& candidate) {
  Assignment fused = work.assignment();
  fuse(work.model, fused, candidate);
  work.best().offer(std::move(fused));
}

// Looks for a better assignment in a reduced model that holds this one. True if it found the best.
inline bool search_within(Workspace<Map>& work, const Reduction& reduction, RoundLimit last) {
  const auto copy = work.budget.reserve(reduction.model().bytes());
  Budget own = work.budget.part();
  const Solution found =
      maximise(reduction.model(), reduction.project(work.assignment()), {}, last, own).best;
  if (found.possible()) work.best().offer(reduction.lift(found.assignment));
  return found.proved();
}

}  // namespace summax
