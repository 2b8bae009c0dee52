// What a maximising solver is asked for, and so which assignments it may pass over.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "summax/model/scale.hpp"
#include "summax/optima/decision_graph.hpp"

namespace summax {

struct Goal {
  bool all = false;  // every optimum, or just one
  TieRule ties{};
};

// Solves a smaller model, starting from an assignment of it. It may end without a proof.
struct Subsolver {
  std::function<OptimaResult(const Model&, const Assignment&, const Goal&, Budget&)> solve;
  double working_bytes = 0;  // what its effort can make use of, whatever the model

  // The memory that it wants for a part of `whole` that has this many variables.
  [[nodiscard]] double bytes_for(const Model& whole, std::size_t variables) const {
    constexpr double kBytesPerModelByte = 64;
    return working_bytes + kBytesPerModelByte * whole.bytes() * static_cast<double>(variables) /
                               whole.variable_count();
  }
};

// A goal, measured against one model's numbers.
class Cutoff {
 public:
  Cutoff(const Model& model, const Goal& goal)
      : goal_(goal),
        tolerance_(model, goal.ties),
        step_(score_step(model)),
        unit_(typical_loss(model)) {}

  [[nodiscard]] const Goal& goal() const { return goal_; }
  [[nodiscard]] const Tolerance& tolerance() const { return tolerance_; }

  [[nodiscard]] double unit() const { return unit_; }

  // With `score` in hand, no assignment whose computed bound is below this is needed.
  [[nodiscard]] double floor(double score) const {
    if (score == kForbidden) return -std::numeric_limits<double>::max();
    return goal_.all ? score - tolerance_.of_ties(score) : next_above(score);
  }
  // A computed bound below this proves that `score` is the maximum.
  [[nodiscard]] double next_above(double score) const {
    const double error = tolerance_.of_arithmetic(score);
    return score + std::max(step_ - error, sums_suffice(score) ? error : -error);
  }
  // False where huge entries can hide real differences from plain sums of doubles.
  [[nodiscard]] bool sums_suffice(double score) const {
    return tolerance_.of_arithmetic(score) <= std::max(tolerance_.negligible(unit_), step_ / 4);
  }

 private:
  Goal goal_;
  Tolerance tolerance_;
  double step_;
  double unit_;
};

inline OptimaResult infeasible() {
  OptimaResult result;
  result.best.prove();
  return result;
}

inline OptimaResult unproved(const Model& model, Assignment assignment, Status status) {
  const double score = model.score(assignment);
  const double bound = trivial_bound(model);
  if (bound == kForbidden) return infeasible();
  return {{std::move(assignment), score, std::max(bound, score), status}, {}};
}

// The result for a set that is known to be that of the optima.
inline OptimaResult proved_optima(const Model& model, DecisionGraph optima) {
  OptimaResult result;
  result.best.assignment = optima.first(model.variable_count());
  result.optima = std::move(optima);
  result.best.score = model.score(result.best.assignment);
  result.best.prove();
  return result;
}

}  // namespace summax
