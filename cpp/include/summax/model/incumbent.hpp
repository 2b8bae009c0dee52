// The best assignment and the lowest bound so far, for any question. It scores each offer itself.
// After every call, score <= optimum <= bound, unless the score is an estimate and proves nothing.
// An Objective has `score`, `prefers`, `closes`, `is_exact` and `wants_one`, as Map does.
#pragma once

#include <algorithm>

#include "summax/base/accurate_sum.hpp"
#include "summax/base/budget.hpp"

namespace summax {

template <class Objective>
class Incumbent {
 public:
  Incumbent(Objective objective, Budget& budget)
      : objective_(std::move(objective)), budget_(budget) {}

  Objective& objective() { return objective_; }
  [[nodiscard]] const Solution& solution() const { return best_; }
  [[nodiscard]] const Assignment& assignment() const { return best_.assignment; }
  [[nodiscard]] double score() const { return best_.score; }
  [[nodiscard]] double gap() const { return best_.bound - best_.score; }
  // No assignment whose computed bound is below this is needed.
  double cutoff() { return objective_.cutoff(best_.score); }
  // True once no assignment can score higher, though others may still tie.
  bool maximal() { return objective_.closes(best_); }

  // Returns the candidate's own score.
  double offer(Assignment candidate) {
    budget_.spend(static_cast<double>(candidate.size()));
    const AccurateSum score = objective_.score(candidate);
    if (held_.value() != best_.score) held_ = AccurateSum(best_.score);
    if (best_.assignment.empty() || objective_.prefers(score, held_)) {
      best_.assignment = std::move(candidate);
      best_.score = (held_ = score).value();
      record();
    }
    return score.value();
  }
  void at_most(Bound bound) {
    assert(!std::isnan(bound.value));
    best_.bound = std::min(best_.bound, bound.value);
    record();
  }
  // For a `search(solution)` that works in place, and keeps the invariant even if cut short.
  void improve(auto search) {
    search(best_);
    record();
  }

  void prove() {
    budget_.verify(best_.score);
    best_.prove();
  }
  // True if there is nothing left to do.
  bool finished() {
    if (!best_.proved() && (best_.bound == kForbidden || (objective_.wants_one() && maximal())))
      prove();
    return best_.proved();
  }
  // `status` is the reason for stopping, unless there is a proof.
  Solution take(Status status, std::int64_t iterations = 0) {
    if (best_.bound == kForbidden) prove();
    if (!best_.proved()) best_.status = status;
    if (!objective_.is_exact()) best_.score = std::min(best_.score, best_.bound);
    best_.bound = std::max(best_.bound, best_.score);
    best_.iterations = iterations;
    return std::move(best_);
  }

  // A proof's bound has no allowance for rounding, so like an estimate it stays out of the trace.
  void record() {
    const double score = objective_.is_exact() ? best_.score : kForbidden;
    assert(score == kForbidden || best_.bound >= score - 1e-6 * (1 + std::abs(score)));
    budget_.record(score, best_.proved() ? kInfinity : std::max(best_.bound, score));
  }

 private:
  Objective objective_;
  Budget& budget_;
  Solution best_;
  AccurateSum held_;  // the best score, to more digits
};

}  // namespace summax
