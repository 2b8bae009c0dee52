// Turns a component's last table, which lists its optima, into nodes of a decision graph.
// Each layer of nodes sets the variables of one word, and rows with equal endings share nodes.
#pragma once

#include <algorithm>
#include <map>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "summax/icc/keys.hpp"
#include "summax/optima/decision_graph.hpp"

namespace summax::icc {

inline KeyNumbers expand_orbits(const Component& component, const Table& table) {
  const auto group = component.orbits.group();
  std::vector<Word> image(table.variables.words());
  KeyNumbers rows(component.budget, image.size(), table.size() * group.size());
  for (Row row = 0; row < table.size(); ++row) {
    for (const Relabelling& relabel : group) {
      table.variables.transform(table.row(row), relabel, image.data());
      rows.insert(image.data());
    }
  }
  return rows;
}

// Returns the node that stands for the component's optima. `memory` pays for the graph.
inline DecisionGraph::Node add_optima(const Component& component, const Table& table,
                                      DecisionGraph& graph, Budget::Reservation& memory) {
  const KeyNumbers rows = expand_orbits(component, table);
  const auto [worst, best] = std::ranges::minmax(table.scores);
  graph.note_spread(best - worst);
  const std::size_t width = table.variables.words();
  Pacer pace(&component.budget);
  Metered<Row> order(rows.size(), component.budget);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, [&](Row first, Row second) {
    pace();
    return std::ranges::lexicographical_compare(std::span(rows.key(first), width),
                                                std::span(rows.key(second), width));
  });
  const auto sorted = [&](Row row) { return rows.key(order[row]); };
  Metered<std::size_t> shared(rows.size() + 1, 0, component.budget);  // words, with the row before
  for (Row row = 1; row < rows.size(); ++row) {
    shared[row] =
        std::mismatch(sorted(row), sorted(row) + width, sorted(row - 1)).first - sorted(row);
  }

  using Arcs = std::vector<std::pair<Word, DecisionGraph::Node>>;
  const auto add_node = [&](std::size_t word, const Arcs& arcs) {
    const VariableSet::Part part = table.variables.parts()[word];
    // Twice the literals, for the slack in a growing array, and the arcs as a key of the map.
    memory.grow(static_cast<double>(arcs.size()) *
                (2 * sizeof(Literal) * std::popcount(part.mask) + 128));
    for (const auto& arc : arcs) {
      pace();
      component.packing.for_each(part, [&](Var variable) {
        graph.set(component.originals[variable], component.packing[variable].read(arc.first));
      });
      if (word + 1 < width) graph.require(arc.second);
      graph.close_arc();
    }
    return graph.close_node();
  };
  // For the first of the rows that share a beginning: the node of their endings.
  Metered<DecisionGraph::Node> endings(rows.size(), 0, component.budget);
  Arcs arcs;
  for (std::size_t word = width; word-- > 0;) {
    std::map<Arcs, DecisionGraph::Node> nodes;
    for (Row first = 0, row = 0; row < rows.size(); ++row) {
      pace();
      if (shared[row] <= word) arcs.emplace_back(sorted(row)[word], endings[row]);
      if (row + 1 < rows.size() && shared[row + 1] >= word) continue;
      const auto [node, fresh] = nodes.try_emplace(arcs);
      if (fresh) node->second = add_node(word, arcs);
      endings[first] = node->second;
      arcs.clear();
      first = row + 1;
    }
  }
  return endings[0];
}

}  // namespace summax::icc
