// A set of assignments held as an AND/OR graph, so that its size need not grow with their number.
// A node is a choice between arcs; an arc sets some variables and requires all its child nodes.
// Children come before their parents, and the last node is the root. Every node has an arc, the
// arcs of a node stand for disjoint sets, and each way through sets every variable exactly once.
#pragma once

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <span>

#include "summax/base/lists.hpp"
#include "summax/base/types.hpp"

namespace summax {

struct Literal {
  Var variable;
  State state;
};

class DecisionGraph {
 public:
  using Node = std::int32_t;
  using Arc = std::int32_t;

  // set() and require() fill an arc, close_arc() ends it, and close_node() makes a node of the
  // arcs closed since the last one.
  void set(Var variable, State state) { literals_.push({variable, state}); }
  void require(Node child) { children_.push(child); }
  void close_arc() {
    literals_.close();
    children_.close();
  }
  Node close_node() {
    assert(arc_count() > first_arc_.back());
    first_arc_.push_back(arc_count());
    return root();
  }
  // Ends a node whose one arc is the open one.
  Node close_product() {
    close_arc();
    return close_node();
  }

  // Ends the graph with the product of `parts` and of each variable's `fixed` state, or kNoState.
  void close_root(std::span<const Node> parts, Var variable_count, auto fixed) {
    for (const Node part : parts) require(part);
    for (Var variable = 0; variable < variable_count; ++variable) {
      if (const State state = fixed(variable); state != kNoState) set(variable, state);
    }
    close_product();
  }

  // Copies `other` in and returns its root. `translate(literal)` is called in place of each set(),
  // and may set and require what it likes. No arc may be open.
  Node graft(const DecisionGraph& other, auto translate) {
    const Node offset = node_count();
    note_spread(other.spread_);
    for (Node node = 0; node < other.node_count(); ++node) {
      for (const Arc arc : other.arcs(node)) {
        for (const Literal literal : other.literals(arc)) translate(literal);
        for (const Node child : other.children(arc)) require(child + offset);
        close_arc();
      }
      close_node();
    }
    return root();
  }
  // As graft, for a graph whose variable i is `variables[i]` here.
  Node graft_over(const DecisionGraph& other, std::span<const Var> variables) {
    return graft(other, [&](Literal literal) { set(variables[literal.variable], literal.state); });
  }

  // Under an absolute tie rule: the most by which members' scores differ on one independent part.
  [[nodiscard]] double spread() const { return spread_; }
  void note_spread(double spread) { spread_ = std::max(spread_, spread); }

  [[nodiscard]] double bytes() const {
    return static_cast<double>(sizeof(Arc) * first_arc_.size() + literals_.bytes() +
                               children_.bytes());
  }
  [[nodiscard]] bool empty() const { return node_count() == 0; }
  [[nodiscard]] Node node_count() const { return static_cast<Node>(first_arc_.size() - 1); }
  [[nodiscard]] Arc arc_count() const { return static_cast<Arc>(literals_.size()); }
  [[nodiscard]] Node root() const { return node_count() - 1; }
  [[nodiscard]] std::ranges::iota_view<Arc, Arc> arcs(Node node) const {
    return {first_arc_[node], first_arc_[node + 1]};
  }
  [[nodiscard]] std::span<const Literal> literals(Arc arc) const { return literals_[arc]; }
  [[nodiscard]] std::span<const Node> children(Arc arc) const { return children_[arc]; }

  // Writes into `assignment` the member that `choose(node)`, which returns an arc, leads to.
  void walk(std::span<State> assignment, auto choose) const {
    std::vector<Node> open{root()};
    while (!open.empty()) {
      const Arc arc = choose(open.back());
      open.pop_back();
      for (const Literal literal : literals(arc)) assignment[literal.variable] = literal.state;
      open.insert(open.end(), children(arc).begin(), children(arc).end());
    }
  }
  [[nodiscard]] Assignment first(Var variable_count) const {
    Assignment assignment(variable_count);
    walk(assignment, [&](Node node) { return arcs(node).front(); });
    return assignment;
  }

  // Shows each array to `visit`, so that a binding can copy the object between processes.
  void visit_arrays(auto&& visit) {
    visit(first_arc_);
    literals_.visit_arrays(visit);
    children_.visit_arrays(visit);
  }

 private:
  Buffer<Arc> first_arc_{0};
  Lists<Literal> literals_;
  Lists<Node> children_;
  double spread_ = 0;
};

// `optima` is the whole set if `best` is proved and possible, and otherwise empty.
struct OptimaResult {
  Solution best;
  DecisionGraph optima;
};

}  // namespace summax
