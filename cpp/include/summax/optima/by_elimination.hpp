// One optimum or all of them, from the messages of an exact max elimination.
#pragma once

#include <algorithm>
#include <vector>

#include "summax/eliminate/buckets.hpp"
#include "summax/optima/goal.hpp"
#include "summax/optima/ties.hpp"

namespace summax {

// For TieJudge: the states that come within `margin` of their bucket's best.
class NearBestStates {
 public:
  NearBestStates(const Model& model, const Buckets& buckets, double margin)
      : model_(model), tree_(buckets.plan()), buckets_(buckets), margin_(margin) {}

  [[nodiscard]] std::uint64_t key(Var variable, std::int32_t /*choice*/, std::size_t /*nth*/,
                                  const Assignment& assignment) const {
    return model_.index(tree_.separator(variable), assignment) * model_.variable_count() + variable;
  }

  template <class Visit>
  void for_each_choice(Var variable, std::uint64_t /*key*/, Assignment& assignment,
                       Visit visit) const {
    buckets_.score(variable, assignment, scores_);
    const double least = std::ranges::max(scores_) - margin_;
    for (State state = 0; state < model_.states(variable); ++state) {
      if (scores_[state] >= least) visit(state, 0);
    }
  }

 private:
  const Model& model_;
  const BucketPlan& tree_;
  const Buckets& buckets_;
  double margin_;
  mutable std::vector<double> scores_;
};

// Throws LimitReached.
inline OptimaResult optima_by_elimination(const Model& model, const Order& order,
                                          const Cutoff& cutoff, Budget& budget) {
  Buckets buckets(model, order, {}, &budget);
  const double best = buckets.run(budget);
  if (best == kForbidden) return infeasible();
  if (!cutoff.goal().all && cutoff.sums_suffice(best)) {
    OptimaResult result;
    result.best.assignment = buckets.decode(&budget);
    result.best.score = model.score(result.best.assignment);
    result.best.prove();
    return result;
  }
  const NearBestStates candidates(model, buckets, cutoff.tolerance().of_ties(best));
  return proved_optima(
      model, TieJudge(model, buckets.plan(), candidates, cutoff.goal().ties, budget).run());
}

}  // namespace summax
