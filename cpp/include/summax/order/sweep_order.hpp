// Orders that move one front across the graph. On lattices they are far narrower than greedy
// orders, whose many fronts must meet: width n on an n x n grid, however it is numbered.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <queue>
#include <vector>

#include "summax/base/breadth_first.hpp"
#include "summax/order/core_graph.hpp"

namespace summax::ordering {

// Appends the component of `start` to `order`, breadth first and low degrees first.
inline void cuthill_mckee(const Lists<Var>& neighbours, Var start, std::vector<Var>& order,
                          std::vector<std::uint8_t>& seen) {
  breadth_first(start, order, unless_seen(seen), [&](Var from, auto reach) {
    const auto known = std::ssize(order);
    std::ranges::for_each(neighbours[from], reach);
    if (std::ssize(order) - known < 2) return;
    std::ranges::sort(order.begin() + known, order.end(), {},
                      [&](Var vertex) { return std::pair(neighbours[vertex].size(), vertex); });
  });
}

// Each component breadth first from a far end, which is found by searching from `origin`.
inline std::vector<Var> level_sweep(const Lists<Var>& neighbours, Var origin) {
  const auto count = static_cast<Var>(neighbours.size());
  std::vector<Var> order;
  order.reserve(count);
  std::vector<std::uint8_t> seen(count, 0);
  for (Var step = 0; step < count; ++step) {
    Var start = step < count - origin ? origin + step : step - (count - origin);
    if (seen[start] != 0) continue;
    const std::size_t done = order.size();
    cuthill_mckee(neighbours, start, order, seen);
    start = order.back();
    for (; order.size() > done; order.pop_back()) seen[order.back()] = 0;
    cuthill_mckee(neighbours, start, order, seen);
  }
  return order;
}

// Always takes the vertex of the front that brings the fewest new ones into it. `levels` says where
// to start, and breaks ties.
inline std::vector<Var> frugal_sweep(const Lists<Var>& neighbours, const std::vector<Var>& levels,
                                     Budget& budget) {
  enum Place : std::uint8_t { ahead, front, behind };
  const std::vector<Var> rank = positions_in(levels);
  std::vector<Place> place(levels.size(), ahead);
  std::vector<Var> growth(levels.size());
  for (const Var vertex : levels) growth[vertex] = static_cast<Var>(neighbours[vertex].size());
  std::priority_queue<std::pair<Var, Var>, std::vector<std::pair<Var, Var>>, std::greater<>> queue;
  const auto reach = [&](Var vertex) {
    if (place[vertex] != ahead) return;
    place[vertex] = front;
    queue.emplace(growth[vertex], rank[vertex]);
    for (const Var other : neighbours[vertex]) {
      --growth[other];
      if (place[other] == front) queue.emplace(growth[other], rank[other]);
    }
  };
  std::vector<Var> order;
  for (const Var start : levels) {
    for (reach(start); !queue.empty();) {
      const Var vertex = levels[queue.top().second];
      queue.pop();
      if (std::exchange(place[vertex], behind) == behind) continue;
      order.push_back(vertex);
      if (order.size() % 4096 == 0) budget.check();
      for (const Var other : neighbours[vertex]) reach(other);
    }
  }
  return order;
}

}  // namespace summax::ordering
