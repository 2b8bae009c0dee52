// MAP's own presolvers. They copy entries and never add them, so ties stay those of the source.
#pragma once

#include "summax/model/symmetry.hpp"
#include "summax/presolve/dominance.hpp"
#include "summax/presolve/idle_axes.hpp"
#include "summax/presolve/locality.hpp"
#include "summax/solve/map_strategy.hpp"
#include "summax/solve/stages/restriction.hpp"

namespace summax::stages {

// Where labels rotate no variable ever turns strict, so one is fixed and the answer rotated back.
inline void symmetry(Workspace<Map>& work, const Round&) {
  const Model& model = work.model;
  if (!work.can_copy_model() || !labels_rotate(model) || !is_connected(model)) return;
  // Fixing a variable that only constant tables hold would leave the rest rotating.
  if (const auto sparser = drop_idle_axes(model, work.budget)) return work.hand_over(*sparser);
  const State labels = model.states(0);
  Assignment start = work.assignment();
  for (State& state : start) state = (state + labels - work.assignment()[0]) % labels;
  const auto reduction = restricted(
      model, 0, work.budget, [](Var variable, State state) { return variable > 0 || state == 0; });
  OptimaResult result = work.solve_reduced(*reduction, Keeps::one_optimum, work.goal, start);
  if (!result.optima.empty()) {
    work.budget.require(labels * result.optima.bytes());
    result.optima = with_rotations(result.optima, labels);
  }
  work.finish(std::move(result));
}

inline void locality(Workspace<Map>& work, const Round&) {
  if (!work.can_copy_model()) return;
  if (const auto renumbered = renumbered_for_locality(work.model, work.budget))
    work.hand_over(*renumbered);
}

// With few labels, it seldom removes enough to pay for looking.
inline void dominance(Workspace<Map>& work, const Round&) {
  const Model& model = work.model;
  const double labels = work.budget[tuning::kManyLabels];
  if (!work.can_copy_model() || model.total_states() <= labels * model.variable_count()) return;
  Domains& domains = domains_of(work);
  // With no score in hand, the margin must allow for an optimum that pays the worst of every table.
  const double score = std::max(work.best().score(), lowest_possible_score(model));
  Map& objective = work.best().objective();
  const double margin = objective.ties_matter(score)
                            ? std::nextafter(objective.tolerance().of_ties(score), kInfinity)
                            : 0;
  work.budget.spend(Dominance(work.graph(), domains, work.budget).prune(work.assignment(), margin));
}

}  // namespace summax::stages
