// Small marginal MAP problems around a block of the query, the rest of which keeps its states.
#pragma once

#include <algorithm>
#include <optional>
#include <queue>
#include <unordered_set>
#include <vector>

#include "summax/marginal_map/local_search.hpp"

namespace summax::marginal {

// Up to `size` connected variables, nearest to `centre` first. Distances are random, and in some
// balls a step onto a variable is long if it has many factors, so that these follow chains instead.
inline std::vector<Var> grow_ball(const Scorer& scorer, Var centre, std::size_t size,
                                  Random& random) {
  const double aversion = random.below(2) == 0 ? 0 : random.uniform(1, 4);
  std::vector<Var> ball;
  std::unordered_set<Var> seen{centre};
  std::priority_queue<std::pair<double, Var>> frontier;  // by negated distance
  for (frontier.emplace(0, centre); !frontier.empty() && ball.size() < size;) {
    const auto [nearness, variable] = frontier.top();
    frontier.pop();
    ball.push_back(variable);
    // A hub shows a sample of its factors, so that a ball costs no more than its size.
    const std::span<const FactorId> factors = scorer.graph().factors_of(variable);
    const std::size_t first = random.below(factors.size());
    for (std::size_t each = 0; each < std::min(factors.size(), 8 * size); ++each) {
      for (const Var other : scorer.model().scope(factors[(first + each) % factors.size()])) {
        if (scorer.model().states(other) == 1 || !seen.insert(other).second) continue;
        const double step =
            std::pow(scorer.graph().factors_of(other).size(), aversion) * random.uniform(0.1, 1);
        frontier.emplace(nearness - step, other);
      }
    }
  }
  return ball;
}

struct Block {
  std::vector<Var> variables;  // in rising order, which is how `problem` numbers them
  Problem problem;
};

inline Block block_over(const Scorer& scorer, std::vector<Var> variables) {
  std::ranges::sort(variables);
  Block block{std::move(variables), {}};
  for (const Var each : block.variables) block.problem.query.push_back(scorer.query()[each]);
  return block;
}

// Every variable outside `variables` is held at its state, so the scores are only a guide.
inline Block window(const Scorer& scorer, std::vector<Var> variables, const Assignment& states,
                    Budget& budget) {
  Block block = block_over(scorer, std::move(variables));
  block.problem.model = extract(scorer.graph(), block.variables, states, &budget);
  return block;
}

// Has the true scores of `maximised`, up to a constant. It takes the buckets that their states
// reach, and the stored messages of all others. Nothing if those buckets cost over `max_work`.
inline std::optional<Block> closure(Scorer& scorer, std::span<const Var> maximised,
                                    double max_work) {
  const Model& model = scorer.model();
  const IncrementalSum& sums = scorer.tree();
  std::vector<Var> variables(maximised.begin(), maximised.end());
  std::vector<FactorId> factors;
  std::unordered_set<Var> reached;
  for (const Var variable : maximised) {
    for (const FactorId id : scorer.graph().factors_of(variable)) {
      factors.push_back(id);
      Var bucket = sums.home(id);
      if (scorer.query()[bucket] != 0 || model.states(bucket) == 1) continue;
      for (; bucket != kNoVar && reached.insert(bucket).second;
           bucket = sums.tree().parent(bucket)) {
        max_work -= sums.work_of(bucket);
        if (max_work < 0) return std::nullopt;
        variables.push_back(bucket);
        std::ranges::copy(sums.tree().factors(bucket), std::back_inserter(factors));
      }
    }
  }
  Block block = block_over(scorer, std::move(variables));
  sort_distinct(factors);
  Model& part = block.problem.model = extract(model, factors, block.variables, sums.assignment());
  std::vector<Var> scope;
  for (const Var variable : block.variables) {
    sums.tree().for_each_child(variable, [&](Var child) {
      if (reached.contains(child)) return;
      scope.clear();
      for (const Var each : sums.tree().separator(child))
        scope.push_back(place_in(block.variables, each));
      std::ranges::copy(sums.message(child), part.new_factor(scope).begin());
    });
  }
  return block;
}

}  // namespace summax::marginal
