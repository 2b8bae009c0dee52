// Takes the large penalties that must be paid out of a model, by a max elimination in long sums.
// Each bucket becomes one table of what a state loses against the best one in its context. So the
// best assignment loses nothing, and plain doubles serve for all that weigh anything beside it.
#pragma once

#include <stdexcept>
#include <vector>

#include "summax/eliminate/descend.hpp"
#include "summax/model/swamping.hpp"

namespace summax {

// A plain elimination on one thread gets through at least this many entries while this does one.
inline constexpr double kRebasingWork = 50;

class Rebaser {
 public:
  Rebaser(const Model& model, const Order& order, Budget& budget)
      : model_(model),
        memory_(budget, sizeof(double) * order.cost.work + sizeof(AccurateSum) * order.cost.stored),
        tree_(model, order, kInfinity, &budget),
        pace_(&budget),
        messages_(model.variable_count()),
        assignment_(model.variable_count(), 0),
        shifted_{model.without_factors(), {}} {
    shifted_.model.reserve(0, 0, static_cast<std::size_t>(order.cost.work));
  }

  Shifted run() && {
    for (const FactorId id : tree_.constants()) shifted_.offset += model_.factor(id)[0];
    for (Var step = 0; step < model_.variable_count(); ++step) {
      const Var variable = tree_.variable_at(step);
      if (model_.states(variable) == 1) continue;
      eliminate(variable);
      if (tree_.parent(variable) == kNoVar) shifted_.offset += messages_[step][0];
    }
    return std::move(shifted_);
  }

 private:
  static constexpr double kMostRounding = 1e-11;

  void eliminate(Var variable) {
    const auto separator = tree_.separator(variable);
    std::vector<Var> scope(separator.begin(), separator.end());
    scope.push_back(variable);
    double* loss = shifted_.model.new_factor(scope).data();
    std::vector<AccurateSum> scores;
    const auto message = [&](MessageId id) { return std::span(messages_[id]); };
    messages_[tree_.position(variable)].resize(model_.table_size(separator));
    for (const Var other : separator) assignment_[other] = 0;
    for (AccurateSum& best : message(tree_.position(variable))) {
      pace_(tree_.factors(variable).size() * model_.states(variable));
      score_bucket(model_, tree_, message, variable, assignment_, scores);
      best += kForbidden;
      for (const AccurateSum& score : scores) {
        if (is_possible(score) && (!is_possible(best) || score.minus(best) > 0)) best = score;
      }
      for (const AccurateSum& score : scores) {
        *loss++ = is_possible(score) ? score.minus(best) : kForbidden;
      }
      if (is_possible(best) && best.rounding() > kMostRounding) {
        throw std::invalid_argument(
            "large entries of many different sizes leave the small ones no precision");
      }
      model_.advance(separator, assignment_);
    }
    for (const MessageId id : tree_.messages_into(variable)) messages_[id] = {};
  }

  static bool is_possible(const AccurateSum& score) { return score.value() > kForbidden; }

  const Model& model_;
  Budget::Reservation memory_;
  BucketPlan tree_;
  Pacer pace_;
  std::vector<std::vector<AccurateSum>> messages_;
  Assignment assignment_;
  Shifted shifted_;
};

// The result has the same buckets under `order`. Throws LimitReached, or std::invalid_argument if
// even long sums are too short.
inline Shifted rebased(const Model& model, const Order& order, Budget& budget) {
  return Rebaser(model, order, budget).run();
}

}  // namespace summax
