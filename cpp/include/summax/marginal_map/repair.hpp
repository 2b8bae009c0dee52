// Turns impossible states of the query into possible ones nearby.
// A block cannot mend a score of minus infinity bit by bit, so it works on finite penalties.
#pragma once

#include <algorithm>

#include "summax/marginal_map/block_search.hpp"

namespace summax::marginal {

// Meanwhile a forbidden entry lies `penalty` below its table's worst.
// The result may still be impossible. Throws LimitReached.
inline Assignment repair(const Scorer& hard, Assignment states, double penalty, double aim,
                         Random random, Budget& budget) {
  const auto memory = budget.reserve(hard.model().unshared_bytes());
  const Model soft = with_changed_tables(hard.model(), [&](const Factor& factor, auto table) {
    std::ranges::replace(table, kForbidden, std::min(worst_entry(factor), 0.0) - penalty);
  });
  Scorer scorer(soft, hard.query(), budget);
  const double score = scorer.score(states);
  Solution solution{std::move(states), score};
  LocalSearch search(scorer, solution, budget);
  BlockSearch(scorer, aim, random, budget).settle(search, scorer.variables());
  return solution.assignment;
}

}  // namespace summax::marginal
