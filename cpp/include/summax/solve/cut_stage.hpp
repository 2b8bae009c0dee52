// For binary pairwise models: tightens with long cycles, and contracts the edges that this fixes.
#pragma once

#include <algorithm>
#include <cmath>

#include "summax/presolve/prune.hpp"
#include "summax/solve/incumbent.hpp"

namespace summax {

class CutStage {
 public:
  CutStage(const Terms& terms, Incumbent& incumbent, Budget& budget)
      : model_(terms.model()), incumbent_(incumbent), budget_(budget), dual_(terms, budget) {}

  void tighten(const Round& round) {
    double allowed = 2 * round.work;
    double gap = kInfinity;
    for (int step = 1; allowed > 0 && !dual_.converged(); ++step) {
      const double work = dual_.advance();
      allowed -= work;
      incumbent_.merge(dual_.rounded());
      // The cut's weights are plain sums of the model's entries.
      const double bound = dual_.bound();
      incumbent_.bound_by(bound + incumbent_.cutoff().tolerance().of_arithmetic(bound) / 2);
      if (incumbent_.finished() || contract(round, 0.7)) return;
      // While its own gap keeps closing, the relaxation is the best use of the time.
      if (step % kSteps != 1) continue;
      const double now = dual_.bound() - incumbent_.score();
      if (now < 0.8 * std::exchange(gap, now) && round.last > 0)
        allowed = std::max(allowed, 1.2 * kSteps * work);
    }
    if (round.number > 0 && !incumbent_.maximal()) search_disagreement(round);
    if (!incumbent_.finished()) contract(round, dual_.converged() ? kWorthwhile : 0.5);
  }

 private:
  static constexpr int kSteps = 6;

  bool contract(const Round& round, double worth) {
    if (!incumbent_.can_copy_model()) return false;
    const auto reduction = without_fixed_edges(model_, dual_, incumbent_.floor(),
                                               incumbent_.assignment(), worth, budget_);
    if (reduction) incumbent_.finish_within(*reduction, round.last);
    return reduction.has_value();
  }

  // Holds the edges on which the incumbent agrees with the fractional cut, and solves the rest.
  void search_disagreement(const Round& round) {
    for (const double doubt : {0.3, 0.1, 0.01}) {
      const auto reduction =
          contracted(model_, dual_.graph(), incumbent_.assignment(), 0.5, budget_,
                     [&](CutGraph::EdgeId id, bool cut) {
                       return std::abs(dual_.fraction_cut(id) - (cut ? 1 : 0)) < doubt;
                     });
      if (!reduction || !incumbent_.search_within(*reduction, round.number - 1)) return;
    }
  }

  const Model& model_;
  Incumbent& incumbent_;

  Budget& budget_;
  CutDual dual_;
};

}  // namespace summax
