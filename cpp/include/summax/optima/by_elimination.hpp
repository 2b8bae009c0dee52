// One optimum or all of them, from the messages of an exact max elimination.
#pragma once

#include <algorithm>
#include <vector>

#include "summax/eliminate/buckets.hpp"
#include "summax/optima/subsolver.hpp"
#include "summax/optima/ties.hpp"

namespace summax {

// For TieJudge: the states that come within `margin` of their bucket's best.
struct NearBestStates {
  const Model& model;
  const Buckets& buckets;
  double margin;
  mutable std::vector<double> scores{};

  [[nodiscard]] std::uint64_t key(Var variable, std::int32_t /*choice*/, std::size_t /*nth*/,
                                  const Assignment& assignment) const {
    const std::size_t context = model.index(buckets.plan().separator(variable), assignment);
    return context * model.variable_count() + variable;
  }

  void for_each_choice(Var variable, std::uint64_t /*key*/, Assignment& assignment,
                       auto visit) const {
    score_bucket(model, buckets.plan(), buckets.tables(), variable, assignment, scores);
    const double least = std::ranges::max(scores) - margin;
    for (State state = 0; state < model.states(variable); ++state) {
      if (scores[state] >= least) visit(state, 0);
    }
  }
};

// Throws LimitReached.
inline OptimaResult optima_by_elimination(Map objective, const Order& order, Budget& budget) {
  const Model& model = objective.model();
  Buckets buckets(model, order, {}, &budget);
  const double best = buckets.run(budget);
  if (best == kForbidden) return infeasible();
  if (!objective.ties_matter(best)) return {optimum_of(model, buckets.decode(&budget)), {}};
  const NearBestStates candidates{model, buckets, objective.tolerance().of_ties(best)};
  return proved_optima(
      model, TieJudge(model, buckets.plan(), candidates, objective.goal().ties, budget).run());
}

}  // namespace summax
