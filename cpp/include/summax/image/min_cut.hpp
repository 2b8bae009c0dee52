// A minimum cut by growing two search trees and reusing them (Boykov and Kolmogorov 2004).
// A node's `supply` is what it may still take from the source or, if negative, give to the sink.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <limits>
#include <vector>

#include "summax/base/pacer.hpp"

namespace summax::image {

class MinCut {
 public:
  using Id = std::int32_t;
  using Flow = std::int32_t;

  void reset(std::size_t nodes) {
    nodes_.assign(nodes, {});
    arcs_.clear();
  }
  void add_supply(Id node, Flow amount) { nodes_[node].supply += amount; }
  void add_arcs(Id from, Id to, Flow there, Flow back) {
    const auto arc = static_cast<Id>(arcs_.size());
    arcs_.push_back({to, std::exchange(nodes_[from].first_arc, arc), there});
    arcs_.push_back({from, std::exchange(nodes_[to].first_arc, arc + 1), back});
  }

  void solve(Budget& budget) {
    for (Id id = 0; id < std::ssize(nodes_); ++id) {
      if (nodes_[id].supply == 0) continue;
      nodes_[id].tree = nodes_[id].supply > 0 ? Tree::source : Tree::sink;
      nodes_[id].parent = kTerminal;
      activate(id);
    }
    for (std::size_t step = 1; !active_.empty(); ++step) {
      if (step % 1024 == 0) budget.check();
      const Id id = active_.front();
      const Id bridge = nodes_[id].tree == Tree::none ? kNone : grow(id);
      if (bridge == kNone) {
        nodes_[id].active = false;
        active_.pop_front();
        continue;
      }
      ++clock_;
      augment(bridge);
      for (; !orphans_.empty(); orphans_.pop_front()) adopt(orphans_.front());
    }
  }

  // The sink's side is the smallest that any minimum cut has.
  [[nodiscard]] bool with_sink(Id node) const { return nodes_[node].tree == Tree::sink; }

 private:
  enum class Tree : std::uint8_t { source, sink, none };
  static constexpr Id kNone = -1;
  static constexpr Id kTerminal = -2;
  static constexpr Id kFar = std::numeric_limits<Id>::max();

  struct Node {
    Id first_arc = kNone;
    Id parent = kNone;  // the arc that leads to it
    Flow supply = 0;
    Id depth = 0;
    std::int64_t checked = 0;  // when `depth` was last known to be right
    Tree tree = Tree::none;
    bool active = false;
  };
  struct Arc {  // an arc and its reverse differ in their lowest bit
    Id head;
    Id next;
    Flow room;
  };

  // Of an arc from a child to its parent and its reverse, the one that carries the tree's flow.
  static Id carrier(Id upward, Tree tree) { return tree == Tree::source ? upward ^ 1 : upward; }

  void activate(Id id) {
    if (!std::exchange(nodes_[id].active, true)) active_.push_back(id);
  }
  void orphan(Id id) {
    nodes_[id].parent = kNone;
    orphans_.push_back(id);
  }

  // Takes in free neighbours. Returns any arc that it meets from the source's tree to the sink's.
  Id grow(Id id) {
    const Node& node = nodes_[id];
    for (Id arc = node.first_arc; arc != kNone; arc = arcs_[arc].next) {
      const Id used = carrier(arc ^ 1, node.tree);
      if (arcs_[used].room == 0) continue;
      Node& other = nodes_[arcs_[arc].head];
      if (other.tree == Tree::none) {
        other.tree = node.tree;
        activate(arcs_[arc].head);
      } else if (other.tree != node.tree) {
        return used;
      } else if (other.checked > node.checked || other.depth <= node.depth) {
        continue;
      }
      other.parent = arc ^ 1;
      other.checked = node.checked;
      other.depth = node.depth + 1;
    }
    return kNone;
  }

  void augment(Id bridge) {
    const auto end_in = [&](Tree tree) { return arcs_[carrier(bridge, tree)].head; };
    Flow flow = arcs_[bridge].room;
    for (const Tree tree : {Tree::source, Tree::sink}) {
      Id id = end_in(tree);
      for (; nodes_[id].parent != kTerminal; id = arcs_[nodes_[id].parent].head) {
        flow = std::min(flow, arcs_[carrier(nodes_[id].parent, tree)].room);
      }
      flow = std::min(flow, std::abs(nodes_[id].supply));
    }
    assert(flow > 0);
    const auto push = [&](Id arc) {
      arcs_[arc ^ 1].room += flow;
      return arcs_[arc].room -= flow;
    };
    push(bridge);
    for (const Tree tree : {Tree::source, Tree::sink}) {
      Id id = end_in(tree);
      for (Id up = nodes_[id].parent; up != kTerminal;
           id = arcs_[up].head, up = nodes_[id].parent) {
        if (push(carrier(up, tree)) == 0) orphan(id);
      }
      nodes_[id].supply += tree == Tree::source ? -flow : flow;
      if (nodes_[id].supply == 0) orphan(id);
    }
    // Orphans near a root go first, since their subtrees hold the others' likely parents.
    std::ranges::reverse(orphans_);
  }

  // A node's distance from its terminal, or kFar if an orphan lies between them.
  Id rooted_depth(Id start) {
    Id depth = 0;
    Id id = start;
    for (; nodes_[id].checked != clock_ && nodes_[id].parent >= 0; ++depth) {
      id = arcs_[nodes_[id].parent].head;
    }
    if (nodes_[id].parent == kNone) return kFar;
    if (nodes_[id].parent != kTerminal) depth += nodes_[id].depth;
    for (Id at = start, left = depth; at != id; at = arcs_[nodes_[at].parent].head) {
      nodes_[at].checked = clock_;
      nodes_[at].depth = left--;
    }
    if (nodes_[id].parent == kTerminal) nodes_[id].checked = clock_;
    return depth;
  }

  void adopt(Id id) {
    Node& node = nodes_[id];
    Id best = kNone;
    Id least = kFar;
    for (Id arc = node.first_arc; arc != kNone; arc = arcs_[arc].next) {
      if (nodes_[arcs_[arc].head].tree != node.tree || arcs_[carrier(arc, node.tree)].room == 0)
        continue;
      const Id depth = rooted_depth(arcs_[arc].head);
      if (depth < least) std::tie(least, best) = std::pair(depth, arc);
    }
    if (best != kNone) {
      node.parent = best;
      node.checked = clock_;
      node.depth = least + 1;
      return;
    }
    for (Id arc = node.first_arc; arc != kNone; arc = arcs_[arc].next) {
      const Id other = arcs_[arc].head;
      if (nodes_[other].tree != node.tree) continue;
      if (arcs_[carrier(arc, node.tree)].room > 0) activate(other);
      if (nodes_[other].parent == (arc ^ 1)) orphan(other);
    }
    node.tree = Tree::none;
  }

  std::vector<Node> nodes_;
  std::vector<Arc> arcs_;
  std::deque<Id> active_;
  std::deque<Id> orphans_;
  std::int64_t clock_ = 0;
};

}  // namespace summax::image
