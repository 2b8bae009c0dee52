// One optimum or all of them, from the messages of an exact max elimination.
#pragma once

#include <algorithm>
#include <vector>

#include "summax/eliminate/buckets.hpp"
#include "summax/optima/subsolver.hpp"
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
inline OptimaResult optima_by_elimination(Map objective, const Order& order, Budget& budget) {
  const Model& model = objective.model();
  Buckets buckets(model, order, {}, &budget);
  const double best = buckets.run(budget);
  if (best == kForbidden) return infeasible();
  if (!objective.ties_matter(best)) {
    Assignment states = buckets.decode(&budget);
    const double score = model.score(states);
    return {{std::move(states), score, score, Status::exact}, {}};
  }
  const NearBestStates candidates(model, buckets, objective.tolerance().of_ties(best));
  return proved_optima(
      model, TieJudge(model, buckets.plan(), candidates, objective.goal().ties, budget).run());
}

}  // namespace summax
