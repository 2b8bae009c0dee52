// A maximising solver as its callers see it, and the results that it can end with.
#pragma once

#include <algorithm>
#include <functional>
#include <utility>

#include "summax/base/parallel.hpp"
#include "summax/model/map_objective.hpp"
#include "summax/optima/decision_graph.hpp"

namespace summax {

// Solves a smaller model, starting from an assignment of it. It may end without a proof.
struct Subsolver {
  std::function<OptimaResult(const Model&, const Assignment&, const Goal&, Budget&)> solve;
  double working_bytes = 0;  // what its effort can make use of, whatever the model

  // Runs `task(index, own)` for `count` parts of `whole`, which have `size_of(index)` variables.
  void solve_all(const Model& whole, std::size_t count, auto size_of, Budget& budget,
                 auto task) const {
    constexpr double kBytesPerModelByte = 64;
    double largest = 0;
    double total = 0;
    for (std::size_t index = 0; index < count; ++index) {
      largest = std::max<double>(largest, size_of(index));
      total += size_of(index);
    }
    // Beside far smaller ones, a part does better with all the threads than with one.
    std::size_t alone = 0;
    while (alone < count && 4.0 * size_of(alone) >= 3 * total) total -= size_of(alone++);
    const double wanted =
        working_bytes + kBytesPerModelByte * whole.bytes() * largest / whole.variable_count();
    parallel_subproblems(budget, count, wanted, task, alone);
  }
};

inline OptimaResult infeasible() { return {{{}, kForbidden, kForbidden, Status::exact}, {}}; }

inline OptimaResult unproved(const Model& model, Assignment assignment, Status status) {
  const double score = model.score(assignment);
  const double bound = trivial_bound(model);
  if (bound == kForbidden) return infeasible();
  Solution best{std::move(assignment), score, std::max(bound, score), status};
  return {std::move(best), {}};
}

inline Solution optimum_of(const Model& model, Assignment states) {
  const double score = model.score(states);
  return {std::move(states), score, score, Status::exact};
}

// The result for a set that is known to be that of the optima.
inline OptimaResult proved_optima(const Model& model, DecisionGraph optima) {
  return {optimum_of(model, optima.first(model.variable_count())), std::move(optima)};
}

}  // namespace summax
