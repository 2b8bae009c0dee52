// Simulated annealing from random starts and from the incumbent.
#pragma once

#include "summax/search/anneal.hpp"
#include "summax/solve/map_strategy.hpp"

namespace summax::stages {

inline void annealing(Workspace<Map>& work, const Round& round) {
  constexpr double kSweepsToStart = 8;
  if (round.last == 0 || work.model.variable_count() == 0 || work.best().maximal()) return;
  Annealer& annealer = work.state<Annealer>(terms_of(work), work.budget);
  // Near a proof the bound matters most, and far from one the assignment does.
  bool& gained = work.state<bool, struct Gained>(true);
  const double allowed = round.work / (gained || !is_near_proof(work.best(), work.budget) ? 1 : 4);
  const double sweeps = std::min(work.budget[tuning::kAnnealingShare] * allowed,
                                 work.budget[tuning::kLongestAnnealing]) /
                        annealer.sweep_work();
  const std::size_t tasks = std::size_t{2}
                            << static_cast<int>(std::log10(std::max(sweeps, 1.0)) / 2);
  const double each = sweeps / static_cast<double>(tasks);
  const std::uint64_t seed = work.random.bits();
  const auto [coolest, hottest] = annealer.useful_heats(work.assignment());
  std::vector<Assignment> found(tasks, work.assignment());
  parallel_for(work.budget, tasks, [&](std::size_t task) {
    // Some landscapes want one slow cooling, some many quenches, and some reheating of the best.
    const bool reheats = task % 2 == 1;
    const double length = std::array{each, std::sqrt(each), 4.0, 8 * std::sqrt(each)}[task % 4];
    Random random(seed, task);
    double best = kForbidden;
    for (int run = 0; run == 0 || (run + 1) * (length + kSweepsToStart) <= each; ++run) {
      Assignment states = found[task];
      for (Var variable = 0; !reheats && variable < work.model.variable_count(); ++variable) {
        states[variable] = random.below(work.model.states(variable));
      }
      const double heat =
          coolest * std::pow(hottest / coolest, random.uniform(reheats ? 0 : 0.5, 1));
      states = annealer.run(std::move(states), heat,
                            static_cast<std::int64_t>(std::min(length, each)), random, work.budget);
      const double score = work.model.score(states);
      if (score >= best) std::tie(best, found[task]) = std::pair(score, std::move(states));
      work.budget.check();
    }
  });
  const double before = work.best().score();
  for (const Assignment& assignment : found) merge(work, assignment);
  gained = work.best().score() > before;
}

}  // namespace summax::stages
