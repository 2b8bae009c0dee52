// A breadth-first walk over some of a graph's links. It reaches every variable.
#pragma once

#include <cstdint>
#include <vector>

#include "summax/base/breadth_first.hpp"
#include "summax/messages/message_graph.hpp"

namespace summax::messages {

struct Traversal {
  explicit Traversal(const MessageGraph& graph, Budget* budget = nullptr)
      : Traversal(graph, [](LinkId) { return true; }, budget) {}
  // Crosses the links for which `keep` holds. With a budget, a long walk may throw LimitReached.
  Traversal(const MessageGraph& graph, auto keep, Budget* budget) {
    const Var count = graph.model.variable_count();
    std::vector<std::uint8_t> reached(count);
    std::vector<std::uint8_t> crossed(graph.link_count());
    variables.reserve(count);
    entries.reserve(graph.link_count());
    Pacer pace = Pacer::patient(budget);
    const auto expand = [&](Var from, auto reach) {
      pace();
      for (const SlotId slot : graph.slots_of[from]) {
        const LinkId link = graph.slots[slot].link;
        if (crossed[link] != 0 || !keep(link)) continue;
        crossed[link] = 1;
        entries.push_back(slot);
        for (const Slot& end : graph.ends(link)) {
          if (!reach(end.variable) && end.variable != from) forest = false;
        }
      }
    };
    for (Var root = 0; root < count; ++root) {
      if (reached[root] != 0) continue;
      roots.push_back(root);
      breadth_first(root, variables, unless_seen(reached), expand);
    }
  }

  std::vector<Var> roots;
  std::vector<Var> variables;
  std::vector<SlotId> entries;  // the slot through which each link was first met
  bool forest = true;
};

}  // namespace summax::messages
