// For binary pairwise models: tightens with long cycles, and contracts the edges that this fixes.
#pragma once

#include "summax/presolve/prune.hpp"
#include "summax/solve/map_strategy.hpp"

namespace summax::stages {

// Merges the ends of each edge that cannot change without falling below the cutoff.
inline void contract_fixed_edges(Workspace<Map>& work, const CutDual& dual, double worth) {
  if (work.finished() || !work.can_copy_model()) return;
  const auto is_fixed = [&, cutoff = work.best().cutoff()](CutGraph::EdgeId id, bool cut) {
    return dual.bound() - (cut ? 1 : -1) * dual.reduced_weight(id) < cutoff;
  };
  const auto reduction =
      contracted(work.model, dual.graph(), work.assignment(), worth, work.budget, is_fixed);
  if (reduction) work.hand_over(*reduction);
}

inline void cuts(Workspace<Map>& work, const Round& round) {
  constexpr int kSteps = 6;
  if (terms_of(work).uniform_labels() != 2) return;
  CutDual& dual = work.state<CutDual>(terms_of(work), work.budget);
  double allowed = work.budget[tuning::kCutShare] * round.work;
  double gap = kInfinity;
  for (int step = 1; allowed > 0 && !dual.converged(); ++step) {
    const double spent = dual.advance();
    work.budget.spend(spent);
    allowed -= spent;
    merge(work, dual.rounded());
    // The cut's weights are plain sums of the model's entries.
    work.best().at_most(work.best().objective().bound(dual.bound(), 0.5));
    contract_fixed_edges(work, dual, work.budget[tuning::kCutWorth]);
    if (work.finished()) return;
    // While its own gap keeps closing, the relaxation is the best use of the time.
    if (step % kSteps != 1) continue;
    const double now = dual.bound() - work.best().score();
    if (now < 0.8 * std::exchange(gap, now) && round.last > 0)
      allowed = std::max(allowed, 1.2 * kSteps * spent);
  }
}

// Holds the edges on which the incumbent agrees with the fractional cut, and solves the rest.
inline void rins(Workspace<Map>& work, const Round& round) {
  const CutDual* dual = work.find<CutDual>();
  if (dual == nullptr || round.number == 0 || work.best().maximal()) return;
  for (const double doubt : {0.3, 0.1, 0.01}) {
    const auto agrees = [&](CutGraph::EdgeId id, bool cut) {
      return std::abs(dual->fraction_cut(id) - (cut ? 1 : 0)) < doubt;
    };
    const auto reduction =
        contracted(work.model, dual->graph(), work.assignment(), 0.5, work.budget, agrees);
    if (!reduction || !search_within(work, *reduction, round.number - 1)) return;
  }
}

inline void contraction(Workspace<Map>& work, const Round&) {
  const CutDual* dual = work.find<CutDual>();
  if (dual != nullptr && dual->bound() < kInfinity)
    contract_fixed_edges(work, *dual, dual->converged() ? work.budget[tuning::kWorthwhile] : 0.5);
}

}  // namespace summax::stages
