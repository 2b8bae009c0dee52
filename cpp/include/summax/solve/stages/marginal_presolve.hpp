// What comes before marginal MAP's rounds: cheap elimination, and a model with less to do.
#pragma once

#include "summax/solve/marginal_strategy.hpp"

namespace summax::marginal::stages {

inline void eliminate_if_cheap(Work& work, double max_table) {
  const Query query = work.goal.query;
  const Order order = find_order(
      work.model, {.last = query, .max_table = max_table, .max_steps = 3e6}, work.budget);
  if (order.cost.work <= 16 * max_table + 256.0 * work.model.variable_count() &&
      sizeof(double) * order.cost.stored <= work.budget.memory_left()) {
    work.finish({sum_then_max(work.model, query, order).solve(work.budget), true, {}});
  }
}

// Simplifying writes out every table, shared ones included, which some models cannot yet afford.
inline bool affords_simplifying(const Work& work, const Round& round) {
  if (work.goal.simplified) return false;
  const double bytes = Simplifier::bytes(work.model.unshared_entries(), work.model.factor_count());
  return round.affords(work.budget[tuning::kSimplifyingWork] * bytes) &&
         bytes <= work.budget.memory_left() / 4;
}

inline void quick_elimination(Work& work, const Round& round) {
  if (affords_simplifying(work, round)) eliminate_if_cheap(work, work.budget[tuning::kTinyTable]);
}

inline void elimination(Work& work, const Round&) {
  eliminate_if_cheap(work, work.budget[tuning::kCheapTable]);
}

inline void simplification(Work& work, const Round& round) {
  bool& tried = work.state<bool, struct Tried>();
  if (!affords_simplifying(work, round) || std::exchange(tried, true)) return;
  Problem simple = simplify(work.model, work.goal.query, work.budget);
  Question question{std::move(simple.query), work.goal.gives_up, true};
  const Reduction reduction(work.model, std::move(simple.model));
  work.finish(
      work.solve_reduced(reduction, Keeps::one_optimum, std::move(question), work.assignment()));
}

inline void rounded_rows(Work& work, const Round&) {
  if (!scorer_of(work).exact() && work.goal.gives_up && work.goal.gives_up()) work.finish({});
}

}  // namespace summax::marginal::stages
