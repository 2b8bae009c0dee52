// MAP for images: models whose edges are all Potts or truncated-linear. Rounds of sequential TRW
// give the bound and a labelling, which expansion moves polish and fuse with the best so far.
#pragma once

#include <algorithm>
#include <ranges>
#include <vector>

#include "summax/image/expansion.hpp"
#include "summax/model/map_objective.hpp"
#include "summax/model/swamping.hpp"

namespace summax {
namespace image {

class SequentialTrw {
 public:
  SequentialTrw(const IntegerMrf& mrf, Incumbent<Map>& incumbent, Budget& budget,
                std::int64_t& iterations)
      : incumbent_(incumbent), iterations_(iterations), mrf_(mrf), budget_(budget) {}

  // Keeps the incumbent up to date, so that it stands if a limit cuts in.
  Status run(int patience) {
    iterate(1);
    best_ = rounded_;
    publish();
    for (int round = 0; !closed(); ++round) {
      iterate(kRoundIterations);
      take_from_rounded(1);
      expansions_.improve(best_, round % 2 == 0 ? kNarrow : kWide);
      publish();
      rounds_.push_back({energy_, gap()});
      if (!stalled(patience)) continue;
      try_other_starts();
      if (!closed()) return Status::stalled;
    }
    if (gap() < mrf_.granule()) {
      const Model& model = incumbent_.objective().model();
      incumbent_.improve([&](Solution& best) { prove_unless_swamped(model, best); });
    }
    return Status::converged;
  }

 private:
  struct Round {
    Energy energy;
    Energy gap;
  };
  static constexpr int kRoundIterations = 12;
  static constexpr double kNarrow = 0.15;
  static constexpr double kWide = 0.4;

  [[nodiscard]] Energy gap() const { return energy_ - least_; }

  [[nodiscard]] bool stalled(std::int64_t patience) const {
    // A proof that is nearly there is worth waiting for.
    const std::int64_t wait = gap() < 3 * mrf_.granule() ? patience + 2 : patience;
    const std::int64_t before = std::ssize(rounds_) - 1 - wait;
    if (before < 1) return false;
    // While a wide gap closes fast, the messages have yet to cross the largest regions.
    if (gap() > energy_ / 1500 && gap() < rounds_[before].gap / 4 * 3) return false;
    // The longer the run, the more of the gap its last rounds must have gained.
    return rounds_[before].energy - energy_ <= gap() / 16 * before;
  }

  void iterate(int count) {
    for (int left = count; left > 0; --left, ++iterations_) {
      least_ = std::max(least_, chains_.iterate(left == 1 ? &rounded_ : nullptr));
      incumbent_.at_most(mrf_.score_bound(least_));
      budget_.spend(static_cast<double>(mrf_.edges.size()) * mrf_.labels);
    }
  }

  // Expansions end in local optima, some of which another start escapes.
  void try_other_starts() {
    for (int start = 0; start < 3 && gap() > energy_ / 5000; ++start) {
      chains_.round_tilted(rounded_, Random(budget_.seed(), start), 0.05 * (start + 1));
      take_from_rounded(2);
      publish();
    }
  }

  void take_from_rounded(int polishes) {
    for (; polishes > 0; --polishes) expansions_.improve(rounded_, kNarrow);

    fusion_.fuse(best_, rounded_, std::views::iota(0, mrf_.size()));
  }

  void publish() {
    const Energy energy = mrf_.energy(best_);
    assert(energy >= least_);
    if (energy >= energy_) return;
    energy_ = energy;
    Assignment states = zeros_for(incumbent_.objective().model());
    for (Node node = 0; node < mrf_.size(); ++node) states[mrf_.tiles.order[node]] = best_[node];
    incumbent_.offer(std::move(states));
  }

  // True once the gap is gone, or is no more than rounding the costs could explain.
  [[nodiscard]] bool closed() const {
    return gap() < mrf_.granule() || (mrf_.granule() == 0 && gap() <= mrf_.size());
  }

  Incumbent<Map>& incumbent_;
  std::int64_t& iterations_;
  const IntegerMrf& mrf_;
  Budget& budget_;
  ChainState chains_{mrf_, budget_};
  Expansions expansions_{mrf_, chains_, budget_};
  Fusion fusion_{mrf_};
  Labelling rounded_ = Labelling(mrf_.size());
  Labelling best_;
  std::vector<Round> rounds_;
  Energy energy_ = std::numeric_limits<Energy>::max();
  Energy least_ = 0;
};

}  // namespace image

// True if the variables that are not fixed have one number of labels, four or more, and every
// factor that joins them is a Potts or truncated-linear table. Other models are refused early.
inline bool suits_sequential_trw(const Model& model) {
  State labels = 1;
  for (Var variable = 0; variable < model.variable_count(); ++variable) {
    if (labels == 1) labels = model.states(variable);
    if (model.states(variable) != 1 && model.states(variable) != labels) return false;
  }
  if (labels < 4) return false;
  messages::TruncatedLinearFitter fitter;
  std::vector<double> caps;
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    const Factor factor = model.factor(id);
    if (std::ssize(factor.table) <= labels) continue;
    if (std::ssize(factor.table) != std::int64_t{labels} * labels) return false;
    const auto fit = fitter(factor.table, factor.weight, labels);
    if (!fit) return false;
    if (fit->cap > 0) caps.push_back(fit->cap);
  }
  // Costs are rounded on the scale of the strongest edges, which must not drown the usual ones.
  const double faint = 1e-4 * kernels::largest(caps);
  return 2 * std::ranges::count_if(caps, [&](double cap) { return cap < faint; }) <
         std::ssize(caps);
}

// For a model that suits. It ends with a proof, which takes costs that are whole multiples of some
// power of two, or once `patience` rounds have brought the score little closer to the bound.
// Returns the reason for stopping, if there is no proof.
inline Status sequential_trw(Incumbent<Map>& best, Budget& budget, int patience,
                             std::int64_t& iterations) try {
  const image::IntegerMrf mrf(messages::MessageGraph(best.objective().model(), budget), budget);
  if (!mrf.impossible()) return image::SequentialTrw(mrf, best, budget, iterations).run(patience);
  best.at_most({kForbidden});
  return Status::exact;
} catch (const LimitReached& limit) {
  return limit.status;
}

}  // namespace summax
