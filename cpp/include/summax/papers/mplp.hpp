// MPLP (Globerson and Jaakkola 2007), tightened with the triangles and squares that promise the
// most whenever it stalls (Sontag et al. 2008).
#pragma once

#include <algorithm>
#include <numeric>

#include "summax/dual/certificate.hpp"
#include "summax/dual/decode.hpp"
#include "summax/dual/tighten.hpp"
#include "summax/model/map_objective.hpp"

namespace summax {

struct MplpOptions {
  std::int64_t max_iterations = 10000;
  double tolerance = 1e-4;  // the least fall in the bound, in typical losses, that is progress
};

class Mplp {
 public:
  Mplp(const Model& model, Budget& budget)
      : budget_(budget),
        graph_(model, &budget),
        terms_(graph_, &budget),
        dual_(terms_, budget),
        variables_(model.variable_count()) {
    std::iota(variables_.begin(), variables_.end(), 0);
  }

  // Keeps `best` and `iterations` up to date. Returns the reason for stopping.
  Status run(const MplpOptions& options, Incumbent<Map>& best, std::int64_t& iterations) {
    for (bool tightening = false;;) {
      const std::int64_t end = std::min(iterations + kSweepsPerRound, options.max_iterations);
      for (; iterations < end; ++iterations) iterate();
      const double before = best.solution().bound;
      assess(best);
      if (best.finished()) return Status::exact;
      if (iterations == options.max_iterations) return Status::iteration_limit;
      const bool stalled = before - best.solution().bound < options.tolerance * dual_.unit();
      tightening = tightening || stalled || iterations >= kPlainSweeps;
      if (!tightening) continue;
      const std::size_t batch = std::max<std::size_t>(kCyclesPerRound, terms_.count() / 50);
      if (tighten(dual_, variables_, batch, budget_) == 0 && stalled) return Status::converged;
    }
  }

 private:
  static constexpr std::int64_t kSweepsPerRound = 20;
  static constexpr std::int64_t kPlainSweeps = 200;
  static constexpr std::size_t kCyclesPerRound = 20;

  void iterate() {
    budget_.check();
    budget_.spend(static_cast<double>(dual_.entries()));
    dual_.specialised([&](auto labels) {
      Updater<labels()> updater(dual_);
      Pacer pace(&budget_);
      for (CycleId id = 0; id < dual_.cycle_count(); ++id) {
        pace(dual_.work_of(dual_.cycle(id)));
        updater.update_cycle(id, 1);
      }
      for (Term term = 0; term < terms_.count(); ++term) {
        pace(terms_.size(term));
        updater.update_term(term);
      }
    });
  }

  void assess(Incumbent<Map>& best) {
    Assignment decoded(variables_.size(), kNoState);
    decode_beliefs(dual_, variables_, decoded, budget_);
    const Certificate certificate(dual_, decoded, {}, budget_);
    best.offer(std::move(decoded));
    best.at_most(certificate.bound());
    // A variable with one table of its own, or none, is decoded exactly even under ties.
    const auto alone = [&](Var variable) {
      return terms_.slots(variable).empty() && graph_.factors_of(variable).size() <= 1;
    };
    if (std::ranges::all_of(certificate.not_strict(), alone)) best.prove();
  }

  Budget& budget_;
  FactorGraph graph_;
  Terms terms_;
  Dual dual_;
  std::vector<Var> variables_;
};

}  // namespace summax
