// Quick evidence that a graph is too wide to eliminate, so that a refusal costs linear time.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

#include "summax/base/breadth_first.hpp"
#include "summax/base/random.hpp"
#include "summax/model/condition.hpp"

namespace summax::ordering {

// A graph of width w has fewer than w edges a vertex.
inline bool too_dense(const Lists<Var>& neighbours, double max_table) {
  return neighbours.items().size() > 2.0 * neighbours.size() * std::log2(max_table);
}

// Merges each vertex with a neighbour, and leaves out those that have none.
inline Lists<Var> coarsened(const Lists<Var>& neighbours) {
  std::vector<Var> group(neighbours.size(), kNoVar);
  Var groups = 0;
  for (std::size_t vertex = 0; vertex < group.size(); ++vertex) {
    if (group[vertex] != kNoVar || neighbours[vertex].empty()) continue;
    const Var mate =
        std::ranges::min(neighbours[vertex], {}, [&](Var other) { return group[other]; });
    if (group[mate] == kNoVar) group[mate] = groups++;
    group[vertex] = group[mate];
  }
  const auto repeated = Lists<Var>::grouped(groups, [&](auto emit) {
    for (std::size_t vertex = 0; vertex < group.size(); ++vertex) {
      for (const Var other : neighbours[vertex]) emit(group[vertex], group[other]);
    }
  });
  Lists<Var> coarse;
  std::vector<Var> seen_from(groups, kNoVar);
  for (Var vertex = 0; vertex < groups; ++vertex) {
    seen_from[vertex] = vertex;
    for (const Var other : repeated[vertex]) {
      if (std::exchange(seen_from[other], vertex) != vertex) coarse.push(other);
    }
    coarse.close();
  }
  return coarse;
}

// Merging neighbours never widens a graph, and it makes a sparse random graph dense.
inline bool has_dense_minor(const Lists<Var>& neighbours, double max_table, Budget& budget) {
  if (max_table == kInfinity || neighbours.size() < 128) return false;
  budget.check();
  const Lists<Var> coarse = coarsened(neighbours);
  return too_dense(coarse, max_table) || has_dense_minor(coarse, max_table, budget);
}

// The model over a ball of `size` variables, taken from one that has more.
inline Model sample_of(const Model& model, Var size) {
  const FactorGraph graph(model);
  std::vector<std::uint8_t> seen(model.variable_count(), 0);
  std::vector<Var> part;
  Random random(0);
  const auto has_room = [&] { return std::ssize(part) < size; };
  const auto claim = [&](Var other) { return has_room() && unless_seen(seen)(other); };
  while (has_room()) {
    breadth_first(random.below(model.variable_count()), part, claim, [&](Var from, auto reach) {
      if (has_room()) graph.for_each_neighbour(from, reach);
    });
  }
  std::ranges::sort(part);
  return extract(graph, part, zeros_for(model));
}

}  // namespace summax::ordering
