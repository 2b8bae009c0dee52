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

// Writes what each state loses against the best, and returns that best.
inline AccurateSum write_losses(std::span<const AccurateSum> scores, double* losses) {
  constexpr double kMostRounding = 1e-11;
  AccurateSum best(kForbidden);
  for (const AccurateSum& score : scores) {
    if (!score.is_forbidden() && (best.is_forbidden() || score.minus(best) > 0)) best = score;
  }
  for (const AccurateSum& score : scores)
    *losses++ = score.is_forbidden() ? kForbidden : score.minus(best);
  if (best.is_forbidden() || best.rounding() <= kMostRounding) return best;
  throw std::invalid_argument(
      "large entries of many different sizes leave the small ones no precision");
}

// The result has the same buckets under `order`. Throws LimitReached, or std::invalid_argument if
// even long sums are too short.
inline Reduction rebased(const Model& model, const Order& order, Budget& budget) {
  const auto memory =
      budget.reserve(sizeof(double) * order.cost.work + sizeof(AccurateSum) * order.cost.stored);
  const BucketPlan tree(model, order, kInfinity, &budget);
  Model result = model.without_factors();
  result.reserve(0, 0, static_cast<std::size_t>(order.cost.work));
  AccurateSum offset;
  for (const FactorId id : tree.constants()) offset += model.factor(id)[0];
  std::vector<std::vector<AccurateSum>> messages(model.variable_count());
  const auto message = [&](MessageId id) { return std::span(messages[id]); };
  Assignment assignment = zeros_for(model);
  std::vector<AccurateSum> scores;
  Pacer pace(&budget);
  for (const Var variable : tree.order()) {
    if (model.states(variable) == 1) continue;
    const Scope separator = tree.separator(variable);
    std::vector<Var> scope(separator.begin(), separator.end());
    scope.push_back(variable);
    double* losses = result.new_factor(scope).data();
    auto& sent = messages[tree.position(variable)];
    sent.resize(model.table_size(separator));
    for (AccurateSum& best : sent) {
      pace(tree.factors(variable).size() * model.states(variable));
      score_bucket(model, tree, message, variable, assignment, scores);
      best = write_losses(scores, std::exchange(losses, losses + scores.size()));
      model.advance(separator, assignment);
    }
    for (const MessageId id : tree.messages_into(variable)) messages[id] = {};
    if (separator.empty()) offset += sent[0];
  }
  return {model, std::move(result), offset};
}

}  // namespace summax
