// Questions about a decision graph's members that need no counting: membership, support, listing.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "summax/optima/decision_graph.hpp"

namespace summax {

inline bool contains(const DecisionGraph& graph, std::span<const State> assignment) {
  std::vector<bool> matches(graph.node_count());
  const auto holds = [&](Literal literal) { return assignment[literal.variable] == literal.state; };
  for (DecisionGraph::Node node = 0; node < graph.node_count(); ++node) {
    matches[node] = std::ranges::any_of(graph.arcs(node), [&](auto arc) {
      return std::ranges::all_of(graph.literals(arc), holds) &&
             std::ranges::all_of(graph.children(arc), [&](auto child) { return matches[child]; });
    });
  }
  return !graph.empty() && matches.back();
}

// Calls `visit(literal)`, perhaps more than once, for just the literals that some member has.
void for_each_supported(const DecisionGraph& graph, auto visit) {
  if (graph.empty()) return;
  std::vector<bool> reached(graph.node_count());
  reached.back() = true;
  for (DecisionGraph::Node node = graph.root(); node >= 0; --node) {
    if (!reached[node]) continue;
    for (const auto arc : graph.arcs(node)) {
      for (const Literal literal : graph.literals(arc)) visit(literal);
      for (const auto child : graph.children(arc)) reached[child] = true;
    }
  }
}

// Lists the members one at a time, as an odometer over the choices met on the way through.
class Cursor {
 public:
  explicit Cursor(const DecisionGraph& graph) : graph_(graph), finished_(graph.empty()) {}

  // False once every member has been written.
  bool next(std::span<State> assignment) {
    if (finished_) return false;
    std::size_t depth = 0;
    graph_.walk(assignment, [&](DecisionGraph::Node node) {
      const auto arcs = graph_.arcs(node);
      if (depth == choices_.size()) choices_.push_back({arcs.front(), arcs.back()});
      return choices_[depth++].arc;
    });
    while (!choices_.empty() && choices_.back().arc == choices_.back().last) choices_.pop_back();
    finished_ = choices_.empty();
    if (!finished_) ++choices_.back().arc;
    return true;
  }

 private:
  struct Choice {
    DecisionGraph::Arc arc;
    DecisionGraph::Arc last;
  };

  const DecisionGraph& graph_;
  std::vector<Choice> choices_;
  bool finished_;
};

}  // namespace summax
