// For models with hard or nearly hard constraints: backtracking, which finds possible assignments
// where soft bounds are blind, and finishes the run if it ends within its work.
#pragma once

#include "summax/search/backtrack.hpp"
#include "summax/solve/map_strategy.hpp"

namespace summax::stages {

struct BacktrackingState {
  std::vector<double> failures;
  bool hopeful = true;
};

inline void backtracking(Workspace<Map>& work, const Round& round) {
  const Model& model = work.model;
  if (20 * model.unshared_entries() > round.work) return;
  Incumbent<Map>& best = work.best();
  auto& state = work.state<BacktrackingState>();
  // Hoping to pay no typical penalty at all turns those penalties into constraints too.
  const double hope = trivial_bound(model) - best.objective().unit() / 2;
  if (state.hopeful && hope > best.cutoff()) {
    state.hopeful = !Backtracker(model, hope, state.failures, work.budget)
                         .run(Assignment(best.assignment()), round.work / 2, [&](Assignment found) {
                           best.offer(std::move(found));
                           return std::max(hope, best.cutoff());
                         });
  }
  Backtracker search(model, best.cutoff(), state.failures, work.budget);
  if (!search.has_constraints()) return;
  std::vector<bool> used(model.total_states());
  const double allowed = best.score() > kForbidden ? round.work / 2 : 2 * round.work;
  const bool complete = search.run(Assignment(best.assignment()), allowed, [&](Assignment found) {
    for (Var each = 0; each < model.variable_count(); ++each)
      used[model.first_state(each) + found[each]] = true;
    best.offer(std::move(found));
    return best.cutoff();
  });
  if (!complete) return;
  if (!work.goal.all || best.score() == kForbidden) return best.prove();
  const auto is_used = [&](Var variable, State each) {
    return used[model.first_state(variable) + each];
  };
  if (const auto reduction =
          restricted(model, work.budget[tuning::kWorthwhile], work.budget, is_used))
    work.hand_over(*reduction);
}

}  // namespace summax::stages
