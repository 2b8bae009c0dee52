// Settles most of the model by dual ascent, and then closes the islands or prunes states.
#pragma once

#include <algorithm>
#include <optional>

#include "summax/dual/ascent.hpp"
#include "summax/presolve/prune.hpp"
#include "summax/solve/incumbent.hpp"
#include "summax/solve/islands.hpp"

namespace summax {

class DualStage {
 public:
  DualStage(const Terms& terms, Incumbent& incumbent, Budget& budget)
      : incumbent_(incumbent), budget_(budget), dual_(terms, budget), ascent_(dual_, budget) {
    ascent_.ascend();
    certify();
  }

  // False once memory has run out between two certificates. Only sweeps() may then be called.
  [[nodiscard]] bool certified() const { return certificate_.has_value(); }
  [[nodiscard]] std::int64_t sweeps() const { return ascent_.sweeps(); }
  [[nodiscard]] std::span<const Var> not_strict() const { return certificate_->not_strict(); }

  // The model as the dual has rebalanced it, unless cycles hold much of what the dual gained.
  [[nodiscard]] std::optional<Model> rebalanced() const {
    if (dual_.cycle_count() > 0) return {};
    return certificate_->reparameterised();
  }

  void close_islands(const Round& round) {
    if (!islands_) return;
    bool closed = false;
    // On a large model, one round's work takes the last few islands through several of their own.
    for (RoundLimit effort = round.number;
         !closed && effort <= round.last && islands_->worthwhile(); ++effort) {
      if (effort > round.number && islands_->open_count() * work_of_round(effort) > round.work)
        break;
      closed = islands_->close(subsolver(effort));
      if (islands_->impossible()) break;
    }
    const Model& model = dual_.model();
    if (closed && incumbent_.goal().all) {
      return incumbent_.finish(proved_optima(model, islands_->optima()));
    }
    if (islands_->impossible()) return incumbent_.finish(infeasible());
    if (closed) {
      incumbent_.offer(islands_->assignment());
      return incumbent_.prove();
    }
    incumbent_.merge(islands_->assignment());
    const double score = model.score(islands_->assignment());
    if (score > kForbidden && islands_->excess() < kInfinity) {
      incumbent_.bound_by(score + islands_->excess() +
                          incumbent_.cutoff().tolerance().of_arithmetic(score));
    }
    if (!islands_->worthwhile()) islands_.reset();
  }

  void prune(const Round& round) {
    if (!incumbent_.can_copy_model()) return;
    const double gap = certificate_->bound() - incumbent_.floor();
    if (gap >= 0.9 * std::exchange(pruned_at_gap_, std::min(gap, pruned_at_gap_))) return;
    const auto reduction =
        without_poor_states(dual_.model(), certificate_->bounds_by_state(budget_),
                            incumbent_.floor(), incumbent_.assignment(), kWorthwhile, budget_);
    if (reduction) incumbent_.finish_within(*reduction, round.last);
  }

  // Solves the model with just the incumbent's states and those that the dual likes best.
  void search_favourites(const Round& round) {
    const std::vector<double> bounds = certificate_->bounds_by_state(budget_);
    double loss = dual_.unit() / 256;
    for (int step = 0; step < 6 && 2 * loss < incumbent_.gap(); ++step) {
      const auto reduction =
          without_poor_states(dual_.model(), bounds, certificate_->bound() - loss,
                              incumbent_.assignment(), kWorthwhile, budget_);
      if (!reduction || !incumbent_.search_within(*reduction, round.number - 2)) return;
      loss *= 4;
    }
  }

  // More sweeps and cycles, for as long as they keep narrowing the gap.
  void tighten(const Round& round) {
    // New messages would void the islands, which on a large model hold most of the work.
    if (islands_ && dual_.model().variable_count() > kLargeModel) return;
    if (exhausted_ || (islands_ && round.number == 0)) return;
    const double before = certificate_->bound();
    // Both read the messages, so neither may outlive a change that is cut short.
    islands_.reset();
    certificate_.reset();
    // No room for more cycles leaves the messages as good as they were.
    const bool resumed = unless_out_of_memory([&] { ascent_.resume(round.work / 2); });
    certify();
    if (!resumed) throw LimitReached(Status::memory_limit, "no more cycles fit");
    exhausted_ =
        round.number > 2 && before - certificate_->bound() < 0.03 * (before - incumbent_.score());
  }

 private:
  void certify() {
    Assignment decoded = ascent_.decode();
    certificate_.emplace(dual_, decoded, incumbent_.goal().ties, budget_);
    incumbent_.offer(decoded);
    incumbent_.bound_by(certificate_->bound());
    if (3 * not_strict().size() > decoded.size()) return;
    if (!not_strict().empty() && decoded.size() < kSmallIsland) return;
    const std::size_t largest = std::max(decoded.size() / 3, kSmallIsland - 1);
    islands_.emplace(dual_, *certificate_, std::move(decoded), incumbent_.goal(), largest, budget_);
  }

  static constexpr Var kLargeModel = 5000;
  static constexpr std::size_t kSmallIsland = 160;  // as quickly solved whole as by its own islands

  Incumbent& incumbent_;
  Budget& budget_;
  Dual dual_;
  Ascent ascent_;
  std::optional<Certificate> certificate_;
  std::optional<Islands> islands_;
  double pruned_at_gap_ = kInfinity;
  bool exhausted_ = false;
};

}  // namespace summax
