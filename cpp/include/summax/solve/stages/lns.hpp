// Large-neighbourhood search: solves parts of the model exactly, with the rest held.
#pragma once

#include "summax/solve/stages/dual_ascent.hpp"
#include "summax/solve/stages/map_elimination.hpp"

namespace summax::stages {

// Windows around the variables that the dual leaves open, or else everywhere, while that gains.
inline void lns(Workspace<Map>& work, const Round& round) {
  if (round.last == 0 || work.model.variable_count() < 2 || work.best().maximal()) return;
  std::vector<Var> centres;
  if (const DualState* dual = certified_dual(work))
    std::ranges::copy(dual->certificate->not_strict(), std::back_inserter(centres));
  if (centres.empty()) centres = numbers_below(work.model.variable_count());
  const int growth = std::min(round.number, 8);
  const std::size_t size = std::min(static_cast<int>(work.budget[tuning::kFirstWindow]) << growth,
                                    work.model.variable_count() / 2);
  const int patience = 1 + growth / 2;
  for (int pass = 0, idle = 0; pass < 3 * patience && idle < patience; ++pass) {
    const double before = work.best().score();
    Assignment assignment = work.assignment();
    solve_windows(work.graph(), scatter_windows(work.graph(), centres, size, work.random),
                  assignment, subsolver(growth / 2 - 1 + growth / 3, work.budget), work.budget);
    work.best().offer(std::move(assignment));
    work.budget.check();
    idle = work.best().score() > before ? 0 : idle + 1;
  }
}

// Nearly the whole model at once, held at a cutset that makes it narrow.
inline void cutset_lns(Workspace<Map>& work, const Round& round) {
  const double variables = work.model.variable_count();
  if (round.number == 0 || variables == 0 || order_of(work) == nullptr || work.best().maximal())
    return;
  const BucketPlan tree(work.model, *order_of(work), kInfinity, &work.budget);
  const FactorGraph& graph = work.graph();
  const double passes = std::sqrt(round.work / (3000 * variables));
  const double table =
      std::min(3 * round.work / (passes * variables), work.budget.memory_left() / (64 * variables));
  const std::uint64_t seed = work.random.bits();
  std::vector<Assignment> found(2 + static_cast<std::size_t>(passes / 16), work.assignment());
  parallel_subproblems(
      work.budget, found.size(), 4 * work.model.bytes(), [&](std::size_t task, Budget& own) {
        Random random(seed, task);
        for (int pass = 1; pass * found.size() <= 2 * passes; ++pass) {
          solve_around_cutset(graph, tree, std::max(table, 2.0), found[task], random, own);
          own.check();
        }
      });
  for (const Assignment& assignment : found) merge(work, assignment);
}

}  // namespace summax::stages
