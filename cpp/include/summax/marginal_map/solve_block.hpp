// Looks for better states of one block, by a branch and bound of limited length.
#pragma once

#include <algorithm>

#include "summax/marginal_map/branch_and_bound.hpp"
#include "summax/marginal_map/simplifier.hpp"

namespace summax::marginal {

struct BlockAnswer {
  Assignment states;  // no worse than those given
  double work;        // in table entries; it passes the aim if the search did not end
};

// `states` covers the summed variables too, with possible states, since some may join the query.
inline BlockAnswer solve_block(const Problem& block, Assignment states, double aim,
                               Budget& budget) {
  constexpr double kOverrun = 4;
  const auto [model, query] = simplify(block.model, block.query, budget);
  Scorer scorer(model, query, budget, aim / kOverrun);
  if (!scorer.exact()) return {std::move(states), kOverrun * aim};
  const Order order = find_order(model, {.last = query, .effort = 0}, budget);
  const double max_table = std::max(64.0, 2 * aim / (scorer.variables().size() + 8.0));
  Buckets buckets = sum_then_max(model, query, order, max_table);
  const double bound = buckets.run(budget);
  Solution best{states, scorer.score(states), bound};
  const BucketPlan tree(model, order);
  BranchAndBound search(scorer, tree, buckets, budget);
  search.improve(best, kOverrun * aim);
  return {std::move(best.assignment), search.work_done() + buckets.cost().work / 4};
}

}  // namespace summax::marginal
