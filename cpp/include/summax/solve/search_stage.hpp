// Better assignments, with no bound.
#pragma once

#include <algorithm>
#include <numeric>
#include <optional>

#include "summax/search/anneal.hpp"
#include "summax/solve/incumbent.hpp"

namespace summax {

class SearchStage {
 public:
  SearchStage(const Terms& terms, Incumbent& incumbent, Budget& budget)
      : terms_(terms),
        model_(terms.model()),
        incumbent_(incumbent),
        budget_(budget),
        random_(budget.seed()) {}

  void anneal(const Round& round) {
    if (!annealer_) annealer_.emplace(terms_, budget_);
    const double sweeps = std::min(2 * round.work, 4 * kPatientWork) / annealer_->sweep_work();
    const std::size_t tasks = sweeps < 100 ? 2 : sweeps < 1e4 ? 4 : 8;
    const double each = sweeps / static_cast<double>(tasks);
    const std::uint64_t seed = random_.bits();
    const auto [coolest, hottest] = annealer_->useful_heats(incumbent_.assignment());
    std::vector<Assignment> found(tasks, incumbent_.assignment());
    parallel_for(budget_, tasks, [&](std::size_t task) {
      // Some landscapes want one slow cooling, some many quenches, and some reheating of the best.
      const bool reheats = task % 2 == 1;
      const double length = std::array{each, std::sqrt(each), 4.0, 8 * std::sqrt(each)}[task % 4];
      Random random(seed, task);
      double best = kForbidden;
      for (int run = 0; run == 0 || (run + 1) * (length + kSweepsToStart) <= each; ++run) {
        Assignment states = found[task];
        for (Var variable = 0; !reheats && variable < model_.variable_count(); ++variable) {
          states[variable] = random.below(model_.states(variable));
        }
        const double heat =
            coolest * std::pow(hottest / coolest, random.uniform(reheats ? 0 : 0.5, 1));
        states = annealer_->run(std::move(states), heat,
                                static_cast<std::int64_t>(std::min(length, each)), random, budget_);
        const double score = model_.score(states);
        if (score >= best) std::tie(best, found[task]) = std::pair(score, std::move(states));
        budget_.check();
      }
    });
    for (const Assignment& assignment : found) incumbent_.merge(assignment);
  }

  // Re-solves windows around `centres`, or everywhere if there are none, while that gains.
  void resolve(const Round& round, std::span<const Var> centres) {
    std::vector<Var> seeds(centres.begin(), centres.end());
    if (seeds.empty()) {
      seeds.resize(model_.variable_count());
      std::iota(seeds.begin(), seeds.end(), 0);
    }
    const int growth = std::min(round.number, 8);
    const std::size_t size = std::min(20 << growth, model_.variable_count() / 2);
    const int patience = 1 + growth / 2;
    for (int pass = 0, idle = 0; pass < 3 * patience && idle < patience; ++pass) {
      const double before = incumbent_.score();
      Assignment assignment = incumbent_.assignment();
      solve_windows(terms_.graph(), scatter_windows(terms_.graph(), seeds, size, random_),
                    assignment, subsolver(growth / 2 - 1 + growth / 3), budget_);
      incumbent_.offer(std::move(assignment));
      budget_.check();
      idle = incumbent_.score() > before ? 0 : idle + 1;
    }
  }

  // Re-solves nearly the whole model at once, held at a cutset that makes it narrow.
  void resolve_around_cutsets(const Round& round, const Order& order) {
    const BucketPlan tree(model_, order);
    const double variables = model_.variable_count();
    const double passes = std::sqrt(round.work / (3000 * variables));
    const double table =
        std::min(3 * round.work / (passes * variables), budget_.memory_left() / (64 * variables));
    const std::uint64_t seed = random_.bits();
    std::vector<Assignment> found(2, incumbent_.assignment());
    parallel_subproblems(budget_, found.size(), 4 * model_.bytes(),
                         [&](std::size_t task, Budget& own) {
                           Random random(seed, task);
                           for (int pass = 1; pass <= passes; ++pass) {
                             solve_around_cutset(terms_.graph(), tree, std::max(table, 2.0),
                                                 found[task], random, own);
                             own.check();
                           }
                         });
    for (const Assignment& assignment : found) incumbent_.merge(assignment);
  }

 private:
  static constexpr double kSweepsToStart = 8;

  const Terms& terms_;
  const Model& model_;
  Incumbent& incumbent_;
  Budget& budget_;
  Random random_;

  std::optional<Annealer> annealer_;
};

}  // namespace summax
