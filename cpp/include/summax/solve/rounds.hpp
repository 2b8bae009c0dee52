// Attacks one connected model with rounds of stages, until there is a proof, a limit, or no more
// progress.
#pragma once

#include <algorithm>
#include <optional>

#include "summax/solve/bucket_stage.hpp"
#include "summax/solve/constraint_stage.hpp"
#include "summax/solve/cut_stage.hpp"
#include "summax/solve/dual_stage.hpp"
#include "summax/solve/search_stage.hpp"

namespace summax {

class ConnectedSolver {
 public:
  ConnectedSolver(const Model& model, const Assignment& start, const Goal& goal, Budget& budget)
      : model_(model),
        budget_(budget),
        incumbent_(model, start, goal, budget),
        buckets_(model, incumbent_, budget),
        constraints_(model, incumbent_, budget) {}

  OptimaResult solve(RoundLimit effort) {
    Status status = Status::stalled;
    try {
      terms_.emplace(graph_.emplace(model_, &budget_), &budget_);
      budget_.check();
      run_rounds(effort);
      if (short_of_memory_) status = Status::memory_limit;
    } catch (const LimitReached& limit) {
      status = limit.status;
    }
    OptimaResult result = incumbent_.take(status);
    result.best.iterations += dual_ ? dual_->sweeps() : 0;
    return result;
  }

 private:
  static constexpr double kNearProof = 25;  // typical losses

  void run_rounds(RoundLimit effort) {
    attempt([&] { dual_.emplace(*terms_, incumbent_, budget_); });
    search_.emplace(*terms_, incumbent_, budget_);
    const double first = std::max(kFirstRoundWork, 300.0 * terms_->count());
    for (RoundLimit number = 0; number <= effort && !done_; ++number) {
      const Round round{number, effort, work_of_round(number, first)};
      const double gap = incumbent_.gap();
      run_round(round);
      budget_.check();
      if (effort != kUntilDone || budget_.has_deadline() || round.work < patience()) continue;
      if (round.work >= kLargestWork / 5 || !(incumbent_.gap() < 0.8 * gap)) return;
    }
  }

  // Cheap and decisive stages come first.
  void run_round(const Round& round) {
    const auto improvable = [&] { return !done_ && !incumbent_.maximal(); };
    if (has_dual()) attempt([&] { dual_->close_islands(round); });
    if (has_dual()) attempt([&] { dual_->prune(round); });
    attempt([&] { buckets_.eliminate(round); });
    if (terms_->uniform_labels() == 2) {
      attempt(
          [&] { (cuts_ ? *cuts_ : cuts_.emplace(*terms_, incumbent_, budget_)).tighten(round); });
    }
    if (improvable() && round.last > 0) {
      // Near a proof the bound matters most, and far from one the assignment does.
      const double score = incumbent_.score();
      attempt(
          [&] { search_->anneal(annealing_gained_ || !near_proof() ? round : round.quartered()); });
      annealing_gained_ = incumbent_.score() > score;
    }
    if (improvable() && round.last > 0) {
      attempt([&] {
        search_->resolve(round, has_dual() ? dual_->not_strict() : std::span<const Var>());
      });
    }
    if (improvable() && round.number > 0 && buckets_.order() != nullptr) {
      attempt([&] { search_->resolve_around_cutsets(round, *buckets_.order()); });
    }
    if (has_dual()) attempt([&] { dual_->tighten(round); });
    if (has_dual() && !cuts_ && round.number > 1 && improvable())
      attempt([&] { dual_->search_favourites(round); });
    if (has_dual()) attempt([&] { dual_->prune(round); });
    attempt([&] { constraints_.backtrack(round); });
    attempt([&] { search_buckets(near_proof() || buckets_gained_ ? round : round.quartered()); });
  }

  void search_buckets(const Round& round) {
    if (!buckets_.can_search(round)) return;
    const double gap = incumbent_.gap();
    const auto copy = budget_.reserve(has_dual() ? model_.unshared_bytes() : 0);
    const std::optional<Model> rebalanced = has_dual() ? dual_->rebalanced() : std::nullopt;
    buckets_.search(round, rebalanced ? *rebalanced : model_);
    buckets_gained_ = !(incumbent_.gap() > 0.9 * gap);
  }

  [[nodiscard]] bool has_dual() const { return dual_ && dual_->certified(); }
  bool near_proof() { return incumbent_.gap() < kNearProof * incumbent_.cutoff().unit(); }

  // A proof often comes all at once, after rounds with nothing to show. That is worth waiting for
  // when it is near, and most of all when the caller gets nothing without it.
  double patience() { return kPatientWork * (!near_proof() ? 1 : incumbent_.goal().all ? 16 : 4); }

  // A stage that runs out of memory leaves the others their turn.
  template <class Stage>
  void attempt(Stage stage) {
    if (done_) return;
    if (!unless_out_of_memory(stage)) short_of_memory_ = true;
    done_ = incumbent_.finished();
  }

  const Model& model_;
  Budget& budget_;
  Incumbent incumbent_;
  std::optional<FactorGraph> graph_;
  std::optional<Terms> terms_;
  std::optional<DualStage> dual_;
  std::optional<CutStage> cuts_;
  std::optional<SearchStage> search_;
  BucketStage buckets_;
  ConstraintStage constraints_;
  bool annealing_gained_ = true;
  bool buckets_gained_ = true;
  bool done_ = false;
  bool short_of_memory_ = false;
};

}  // namespace summax
