// Turns impossible states of the query into possible ones nearby.
// A block cannot mend a score of minus infinity bit by bit, so it works on finite penalties
// instead.
#pragma once

#include <algorithm>

#include "summax/marginal_map/block_search.hpp"

namespace summax::marginal {

// A forbidden entry falls below its table's worst by `penalty`.
inline Model soften(const Model& model, double penalty) {
  Model soft;
  for (Var each = 0; each < model.variable_count(); ++each) soft.add_variable(model.states(each));
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    const Factor factor = model.factor(id);
    const std::span<double> table = soft.new_factor(factor.scope);
    double worst = 0;
    for (std::size_t index = 0; index < table.size(); ++index) {
      table[index] = factor[index];
      if (table[index] != kForbidden) worst = std::min(worst, table[index]);
    }
    std::ranges::replace(table, kForbidden, worst - penalty);
  }
  return soft;
}

// The result may still be impossible. Throws LimitReached.
inline Assignment repair(const Scorer& hard, Assignment states, double penalty, double aim,
                         Random random, Budget& budget) {
  const auto memory = budget.reserve(hard.model().unshared_bytes());
  const Model soft = soften(hard.model(), penalty);
  Scorer scorer(soft, hard.query(), budget);
  Solution solution;
  solution.score = scorer.score(states);
  solution.assignment = std::move(states);
  LocalSearch search(scorer, solution, budget);
  BlockSearch(scorer, aim, random, budget).settle(search, scorer.variables());
  return solution.assignment;
}

}  // namespace summax::marginal
