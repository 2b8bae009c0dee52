// MAP's objective: what is asked for, and so which assignments a solver may pass over.
#pragma once

#include <algorithm>
#include <optional>

#include "summax/model/incumbent.hpp"
#include "summax/model/scale.hpp"

namespace summax {

struct Goal {
  bool all = false;  // every optimum, or just one
  TieRule ties{};
};

class Map {
 public:
  explicit Map(const Model& model, const Goal& goal = {}) : model_(model), goal_(goal) {}

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] const Goal& goal() const { return goal_; }
  const Tolerance& tolerance() { return scale().tolerance; }
  double unit() { return scale().unit; }

  static bool is_exact() { return true; }
  [[nodiscard]] bool wants_one() const { return !goal_.all; }
  [[nodiscard]] AccurateSum score(const Assignment& states) const {
    return model_.accurate_score(states);
  }
  // A tie replaces, so that a search can drift. Huge scores may differ by less than a double shows.
  bool prefers(const AccurateSum& offered, const AccurateSum& held) {
    if (offered.value() < held.value()) return false;
    return held.is_forbidden() || offered.minus(held) >= 0 || sums_suffice(held.value());
  }
  bool closes(const Solution& best) {
    return best.possible() && best.bound < next_above(best.score);
  }

  double cutoff(double score) {
    if (score == kForbidden) return -std::numeric_limits<double>::max();
    return goal_.all ? score - tolerance().of_ties(score) : next_above(score);
  }
  // For a bound that was `computed` with `share` of a whole sum's rounding.
  Bound bound(double computed, double share) {
    return Bound::above(computed, share * tolerance().of_arithmetic(computed));
  }
  // False where huge entries can hide real differences from plain sums of doubles.
  bool sums_suffice(double score) {
    return tolerance().of_arithmetic(score) <=
           std::max(tolerance().negligible(unit()), scale().step / 4);
  }
  bool ties_matter(double score) { return goal_.all || !sums_suffice(score); }

 private:
  struct Scale {
    Tolerance tolerance;
    double step;
    double unit;
  };

  // Measured on demand, since it reads every table.
  const Scale& scale() {
    if (!scale_) scale_ = {Tolerance(model_, goal_.ties), score_step(model_), typical_loss(model_)};
    return *scale_;
  }
  // A computed bound below this proves that `score` is the maximum.
  double next_above(double score) {
    const double error = tolerance().of_arithmetic(score);
    return score + std::max(scale().step - error, sums_suffice(score) ? error : -error);
  }

  const Model& model_;
  Goal goal_;
  std::optional<Scale> scale_;
};

}  // namespace summax
