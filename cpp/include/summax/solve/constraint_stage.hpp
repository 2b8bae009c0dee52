// For models with hard or nearly hard constraints: backtracking, which finds possible assignments
// where soft bounds are blind, and finishes the run if it ends within its work.
#pragma once

#include <vector>

#include "summax/presolve/prune.hpp"
#include "summax/search/backtrack.hpp"
#include "summax/solve/incumbent.hpp"

namespace summax {

class ConstraintStage {
 public:
  ConstraintStage(const Model& model, Incumbent& incumbent, Budget& budget)
      : model_(model), incumbent_(incumbent), budget_(budget) {}

  void backtrack(const Round& round) {
    if (20 * entries_ > round.work) return;
    // Hoping to pay no typical penalty at all turns those penalties into constraints too.
    const double hope = trivial_bound(model_) - incumbent_.cutoff().unit() / 2;
    if (hopeful_ && hope > incumbent_.floor()) {
      hopeful_ =
          !Backtracker(model_, hope, failures_, budget_)
               .run(Assignment(incumbent_.assignment()), round.work / 2, [&](Assignment found) {
                 incumbent_.offer(std::move(found));
                 return std::max(hope, incumbent_.floor());
               });
    }
    Backtracker search(model_, incumbent_.floor(), failures_, budget_);
    if (!search.has_constraints()) return;
    std::vector<bool> used(model_.total_states());
    const double work = incumbent_.score() > kForbidden ? round.work / 2 : 2 * round.work;
    const Assignment guide = incumbent_.assignment();
    const bool complete = search.run(guide, work, [&](Assignment found) {
      for (Var variable = 0; variable < model_.variable_count(); ++variable) {
        used[model_.first_state(variable) + found[variable]] = true;
      }
      incumbent_.offer(std::move(found));
      return incumbent_.floor();
    });
    if (!complete) return;
    if (incumbent_.score() == kForbidden) return incumbent_.finish(infeasible());
    if (!incumbent_.goal().all) return incumbent_.prove();
    const auto reduction = restricted(model_, kWorthwhile, budget_, [&](Var variable, State state) {
      return used[model_.first_state(variable) + state];
    });
    if (reduction) incumbent_.finish_within(*reduction, round.last);
  }

 private:
  const Model& model_;
  Incumbent& incumbent_;
  Budget& budget_;
  double entries_ = model_.unshared_entries();
  std::vector<double> failures_;
  bool hopeful_ = true;
};

}  // namespace summax
