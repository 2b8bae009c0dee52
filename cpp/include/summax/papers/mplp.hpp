// MPLP (Globerson and Jaakkola 2007), tightened with the triangles and squares that promise the
// most whenever it stalls (Sontag et al. 2008).
#pragma once

#include <algorithm>

#include "summax/dual/certificate.hpp"
#include "summax/dual/decode.hpp"
#include "summax/dual/tighten.hpp"
#include "summax/model/map_objective.hpp"

namespace summax {

struct MplpOptions {
  std::int64_t max_iterations = 10000;
  double tolerance = 1e-4;  // the least fall in the bound, in typical losses, that is progress
};

namespace mplp {

inline void iterate(Dual& dual, Budget& budget) {
  budget.check();
  budget.spend(static_cast<double>(dual.entries()));
  dual.specialised([&](auto labels) {
    Updater<labels()> updater(dual);
    Pacer pace(&budget);
    for (CycleId id = 0; id < dual.cycle_count(); ++id) {
      pace(dual.work_of(dual.cycle(id)));
      updater.update_cycle(id, 1);
    }
    for (Term term = 0; term < dual.terms().count(); ++term) {
      pace(dual.terms().size(term));
      updater.update_term(term);
    }
  });
}

inline void assess(Dual& dual, Scope variables, Incumbent<Map>& best, Budget& budget) {
  Assignment decoded(variables.size(), kNoState);
  decode_beliefs(dual, variables, decoded, budget);
  const Certificate certificate(dual, decoded, {}, budget);
  best.offer(std::move(decoded));
  best.at_most(certificate.bound());
  // A variable with one table of its own, or none, is decoded exactly even under ties.
  const auto alone = [&terms = dual.terms()](Var variable) {
    return terms.slots(variable).empty() && terms.graph().factors_of(variable).size() <= 1;
  };
  if (std::ranges::all_of(certificate.not_strict(), alone)) best.prove();
}

// Keeps `best` and `iterations` up to date. Returns the reason for stopping.
inline Status run(const MplpOptions& options, Incumbent<Map>& best, Budget& budget,
                  std::int64_t& iterations) {
  constexpr std::int64_t kSweepsPerRound = 20;
  constexpr std::int64_t kPlainSweeps = 200;
  constexpr std::size_t kCyclesPerRound = 20;
  const FactorGraph graph(best.objective().model(), &budget);
  const Terms terms(graph, &budget);
  Dual dual(terms, budget);
  const std::vector<Var> variables = numbers_below(graph.model().variable_count());
  for (bool tightening = false;;) {
    const std::int64_t end = std::min(iterations + kSweepsPerRound, options.max_iterations);
    for (; iterations < end; ++iterations) iterate(dual, budget);
    const double before = best.solution().bound;
    assess(dual, variables, best, budget);
    if (best.finished()) return Status::exact;
    if (iterations == options.max_iterations) return Status::iteration_limit;
    const bool stalled = before - best.solution().bound < options.tolerance * dual.unit();
    tightening = tightening || stalled || iterations >= kPlainSweeps;
    if (!tightening) continue;
    const std::size_t batch = std::max<std::size_t>(kCyclesPerRound, terms.count() / 50);
    if (tighten(dual, variables, batch, budget) == 0 && stalled) return Status::converged;
  }
}

}  // namespace mplp

}  // namespace summax
