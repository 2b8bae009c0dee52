// Reads a plan's buckets at an assignment. `message(id)` gives the table that a part sent.
#pragma once

#include <algorithm>
#include <vector>

#include "summax/order/bucket_plan.hpp"

namespace summax {

// For each state of `variable`, the sum of its bucket's factors and incoming messages, given the
// later variables. It leaves the variable at its last state.
template <class Message, class Sum>
void score_bucket(const Model& model, const BucketPlan& plan, Message message, Var variable,
                  Assignment& assignment, std::vector<Sum>& scores) {
  scores.resize(model.states(variable));
  for (State state = 0; state < std::ssize(scores); ++state) {
    assignment[variable] = state;
    Sum score{};
    for (const FactorId id : plan.factors(variable)) score += model.entry(id, assignment);
    for (const MessageId id : plan.messages_into(variable))
      score += message(id)[model.index(plan.part(id).separator(), assignment)];
    scores[state] = score;
  }
}

// Gives each variable that holds kNoState, last first, its best state given the later ones.
// With a budget, it may throw LimitReached.
Assignment descend(const Model& model, const BucketPlan& plan, auto message, Assignment assignment,
                   Budget* budget = nullptr) {
  for (Var variable = 0; variable < model.variable_count(); ++variable) {
    if (model.states(variable) == 1) assignment[variable] = 0;
  }
  std::vector<double> scores;
  Pacer pace(budget);
  for (const Var variable : plan.order() | std::views::reverse) {
    if (assignment[variable] != kNoState) continue;
    pace(model.states(variable));
    score_bucket(model, plan, message, variable, assignment, scores);
    assignment[variable] = static_cast<State>(std::ranges::max_element(scores) - scores.begin());
  }
  return assignment;
}

}  // namespace summax
