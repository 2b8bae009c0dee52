// Presolve for every question: thins the variables' domains, and copies what is left of the model.
#pragma once

#include "summax/model/domains.hpp"
#include "summax/solve/workspace.hpp"

namespace summax::stages {

template <class Objective>
Domains& domains_of(Workspace<Objective>& work) {
  if (work.template find<Domains>() == nullptr)
    work.budget.require(Domains::kBytesPerState * work.model.total_states());
  return work.template state<Domains>(work.model, work.budget);
}

template <class Objective>
void arc_consistency(Workspace<Objective>& work, const Round&) {
  if (!work.model.forbids_any()) return;
  work.budget.spend(static_cast<double>(work.model.stored_entries()));
  if (!domains_of(work).propagate()) work.finish_as_impossible();
}

// Kept numbers let queries and remembered orders apply, and then any removal is worth a copy.
template <Numbering kNumbering, class Objective>
void restriction(Workspace<Objective>& work, const Round&) {
  const Domains* domains = work.template find<Domains>();
  if (domains == nullptr) return;
  const double worth = kNumbering == Numbering::kept ? 0 : work.budget[tuning::kFewStates];
  const auto has = [&](Var variable, State state) { return domains->has(variable, state); };
  const auto reduction = domains->mark() == 0
                             ? std::nullopt
                             : restricted(work.model, worth, work.budget, has, kNumbering);
  work.forget_states();  // presolve's views would only take up room
  if (reduction)
    work.hand_over(*reduction, Strategy<Objective>::wants_all(work.goal) ? Keeps::all_optima
                                                                         : Keeps::one_optimum);
}

}  // namespace summax::stages
