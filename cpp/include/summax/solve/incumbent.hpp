// The best assignment and bound so far for one model, and the ways in which a run can finish.
#pragma once

#include <algorithm>
#include <optional>

#include "summax/optima/lift.hpp"
#include "summax/search/neighbourhoods.hpp"
#include "summax/solve/effort.hpp"

namespace summax {

class Incumbent {
 public:
  Incumbent(const Model& model, const Assignment& start, const Goal& goal, Budget& budget)
      : model_(model),
        goal_(goal),
        budget_(budget),
        accurate_score_(model.accurate_score(start)),
        best_{start, accurate_score_.value()} {}

  [[nodiscard]] const Goal& goal() const { return goal_; }
  [[nodiscard]] const Assignment& assignment() const { return best_.assignment; }
  [[nodiscard]] double score() const { return best_.score; }
  [[nodiscard]] double gap() const { return best_.bound - best_.score; }
  const Cutoff& cutoff() { return cutoff_ ? *cutoff_ : cutoff_.emplace(model_, goal_); }
  double floor() { return cutoff().floor(best_.score); }
  // True once no assignment can score higher, though others may still tie.
  bool maximal() { return best_.possible() && best_.bound < cutoff().next_above(best_.score); }

  [[nodiscard]] bool can_copy_model() const { return 2 * model_.bytes() < budget_.memory_left(); }

  // Takes the candidate if it is no worse, so that a search can drift across ties.
  void offer(Assignment candidate) {
    const AccurateSum score = model_.accurate_score(candidate);
    if (score.value() < best_.score) return;
    // Huge scores can be equal as doubles, and still differ.
    const bool worse = best_.possible() && score.minus(accurate_score_) < 0;
    if (worse && !cutoff().sums_suffice(best_.score)) return;
    best_.assignment = std::move(candidate);
    best_.score = (accurate_score_ = score).value();
    record();
  }
  // Takes the better parts of the candidate.
  void merge(const Assignment& candidate) {
    Assignment fused = best_.assignment;
    fuse(model_, fused, candidate);
    offer(std::move(fused));
  }
  void bound_by(double bound) {
    best_.bound = std::min(best_.bound, bound);
    record();
  }

  // True if there is nothing left to do.
  bool finished() {
    if (!result_ && best_.bound == kForbidden) result_ = infeasible();
    if (!result_ && !goal_.all && maximal()) prove();
    return result_.has_value();
  }
  void prove() {
    best_.prove();
    result_ = {best_, {}};
  }
  void finish(OptimaResult result) { result_ = std::move(result); }

  // Looks for a better assignment in a reduced model that holds this one. True if it found the
  // best.
  bool search_within(const Reduction& reduction, RoundLimit effort) {
    const auto copy = budget_.reserve(reduction.model().bytes());
    Budget own = budget_.part();
    const Solution found =
        maximise(reduction.model(), reduction.project(best_.assignment), {}, effort, own).best;
    if (found.possible()) offer(reduction.lift(found.assignment));
    return found.proved();
  }

  // Hands the rest of the run to a reduced model that holds all that is still wanted.
  void finish_within(const Reduction& reduction, RoundLimit effort) {
    const auto copy = budget_.reserve(reduction.model().bytes());
    OptimaResult reduced =
        maximise(reduction.model(), reduction.project(best_.assignment), goal_, effort, budget_);
    Solution& found = reduced.best;
    if (found.bound > kForbidden) found.assignment = reduction.lift(found.assignment);
    if (!found.proved() && found.score < best_.score) {
      found.assignment = best_.assignment;
      found.score = best_.score;
    }
    if (!found.proved()) found.bound = std::max(std::min(found.bound, best_.bound), found.score);
    if (!reduced.optima.empty()) reduced.optima = lift(reduction, reduced.optima);
    result_ = std::move(reduced);
  }

  // `status` is the reason for stopping, if the run did not finish.
  OptimaResult take(Status status) {
    if (result_) return std::move(*result_);
    if (best_.bound == kInfinity) best_.bound = trivial_bound(model_);
    if (best_.bound == kForbidden) return infeasible();
    best_.bound = std::max(best_.bound, best_.score);
    best_.status = status;
    return {std::move(best_), {}};
  }

 private:
  void record() { budget_.record(best_.score, std::max(best_.bound, best_.score)); }

  const Model& model_;
  Goal goal_;
  Budget& budget_;
  AccurateSum accurate_score_;
  Solution best_;
  std::optional<Cutoff> cutoff_;
  std::optional<OptimaResult> result_;
};

}  // namespace summax
