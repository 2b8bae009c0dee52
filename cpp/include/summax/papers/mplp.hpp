// MPLP (Globerson and Jaakkola 2007), tightened with the triangles and squares that promise the
// most whenever it stalls (Sontag et al. 2008).
#pragma once

#include <algorithm>
#include <numeric>

#include "summax/dual/certificate.hpp"
#include "summax/dual/decode.hpp"
#include "summax/dual/tighten.hpp"

namespace summax {

struct MplpOptions {
  std::int64_t max_iterations = 10000;
  double tolerance = 1e-4;  // the least fall in the bound, in typical losses, that is progress
};

class Mplp {
 public:
  Mplp(const Model& model, Budget& budget)
      : model_(model),
        budget_(budget),
        graph_(model, &budget),
        terms_(graph_, &budget),
        dual_(terms_, budget),
        variables_(model.variable_count()) {
    std::iota(variables_.begin(), variables_.end(), 0);
  }

  // `closes(solution)` says whether its bound proves its score. `best` is kept up to date.
  template <class Closes>
  void run(const MplpOptions& options, Solution& best, Closes closes) {
    bool tightening = false;
    while (true) {
      const std::int64_t sweeps =
          std::min(kSweepsPerRound, options.max_iterations - best.iterations);
      for (std::int64_t sweep = 0; sweep < sweeps; ++sweep, ++best.iterations) iterate();
      const double before = best.bound;
      if (assess(best) || closes(best)) return best.prove();
      if (best.iterations == options.max_iterations) {
        best.status = Status::iteration_limit;
        return;
      }
      const bool stalled = before - best.bound < options.tolerance * dual_.unit();
      tightening = tightening || stalled || best.iterations >= kPlainSweeps;
      if (!tightening) continue;
      const std::size_t batch = std::max<std::size_t>(kCyclesPerRound, terms_.count() / 50);
      if (tighten(dual_, variables_, batch, budget_) == 0 && stalled) {
        best.status = Status::converged;
        return;
      }
    }
  }

 private:
  static constexpr std::int64_t kSweepsPerRound = 20;
  static constexpr std::int64_t kPlainSweeps = 200;
  static constexpr std::size_t kCyclesPerRound = 20;

  void iterate() {
    budget_.check();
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

  // True if the certificate shows the decoded assignment to be optimal.
  bool assess(Solution& best) {
    Assignment decoded(variables_.size(), kNoState);
    decode_beliefs(dual_, variables_, decoded, budget_);
    const Certificate certificate(dual_, decoded, {}, budget_);
    const double score = model_.score(decoded);
    if (score >= best.score) std::tie(best.assignment, best.score) = std::pair(decoded, score);
    best.bound = std::max(std::min(best.bound, certificate.bound()), best.score);
    budget_.record(best.score, best.bound);
    // A variable with one table of its own, or none, is decoded exactly even under ties.
    const auto alone = [&](Var variable) {
      return terms_.slots(variable).empty() && graph_.factors_of(variable).size() <= 1;
    };
    return best.bound == kForbidden || std::ranges::all_of(certificate.not_strict(), alone);
  }

  const Model& model_;
  Budget& budget_;
  FactorGraph graph_;
  Terms terms_;
  Dual dual_;
  std::vector<Var> variables_;
};

}  // namespace summax
