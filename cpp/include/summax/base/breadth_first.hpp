// The one breadth-first search, over any graph that a function can list.
#pragma once

#include <vector>

#include "summax/base/types.hpp"

namespace summax {

// Appends `start` and all that it reaches to `order`. `expand(vertex, reach)` calls `reach(other)`
// for each neighbour, which is true if `claim(other)` was: that is, if it is new and wanted.
void breadth_first(Var start, std::vector<Var>& order, auto claim, auto expand) {
  const auto reach = [&](Var vertex) {
    const bool fresh = claim(vertex);
    if (fresh) order.push_back(vertex);
    return fresh;
  };
  std::size_t next = order.size();
  for (reach(start); next < order.size(); ++next) expand(order[next], reach);
}

// A claim on each vertex that is not yet `seen`.
inline auto unless_seen(std::vector<std::uint8_t>& seen) {
  return
      [flags = seen.data()](Var vertex) { return flags[vertex] == 0 && (flags[vertex] = 1) != 0; };
}

}  // namespace summax
