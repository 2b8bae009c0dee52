// The part of the bucket tree on which a search has to branch, laid out for quick evaluation.
// A subtree is open if it holds a split bucket. A closed one needs no search: its message is exact.
#pragma once

#include <algorithm>
#include <vector>

#include "summax/marginal_map/query.hpp"

namespace summax::marginal {

// A factor or a message, read along one of its variables with the others held.
class Term {
 public:
  Term(const Model& model, const Factor& table, Var along) : table_(table) {
    for (const Var variable : table.scope) {
      const std::size_t stride = Fibres::along(model, table.scope, variable).stride;
      if (variable == along) {
        step_ = stride;
      } else {
        axes_.emplace_back(variable, static_cast<std::uint32_t>(stride));
      }
    }
  }

  void add_to(std::span<double> scores, const Assignment& assignment) const {
    std::size_t index = 0;
    for (const auto& [variable, stride] : axes_) index += stride * assignment[variable];
    for (double& score : scores) score += table_[std::exchange(index, index + step_)];
  }

 private:
  Factor table_;
  std::size_t step_ = 0;
  std::vector<std::pair<Var, std::uint32_t>> axes_;
};

// The root of an open subtree. Nodes are in preorder, under a node 0 that stands for no variable.
struct Node {
  Var variable = kNoVar;
  bool summed = false;  // then it is a leaf, and stands for its whole component
  int parent = 0;
  int size = 1;  // of its subtree
  std::vector<int> children;
  std::vector<Term> terms;  // its factors, and the messages of its closed children
  // The messages that leave its subtree, whose sum bounds its value: those that end at its parent,
  // and those that go further.
  std::vector<std::pair<MessageId, Term>> arriving;
  std::vector<MessageId> passing;
};

class PseudoTree {
 public:
  // `buckets` has been run, on the order of `tree`.
  PseudoTree(const Model& model, Query query, const BucketPlan& tree, const Buckets& buckets,
             double max_passing, Budget& budget)
      : model_(model), query_(query), tree_(tree), buckets_(buckets), memory_(budget, 0) {
    for (const Var variable : tree.order()) {
      open_[variable] |= buckets.plan().parts(variable).size() > 1 ? 1 : 0;
      if (tree.parent(variable) != kNoVar) open_[tree.parent(variable)] |= open_[variable];
    }
    for (std::vector<Var> waiting{kNoVar}; !waiting.empty();) add_node(waiting);
    for (const Node& node : nodes | std::views::drop(1) | std::views::reverse)
      nodes[node.parent].size += node.size;
    route_messages(max_passing, Pacer(&budget));
  }

  // Empty if the messages would pass more than `max_passing` nodes in all.
  std::vector<Node> nodes;

 private:
  // Makes the node of the last variable that is waiting, whose open children take its place.
  void add_node(std::vector<Var>& waiting) {
    const Var variable = waiting.back();
    waiting.pop_back();
    Node& node = nodes.emplace_back();
    node.variable = variable;
    if (variable != kNoVar) {
      node_of_[variable] = static_cast<int>(nodes.size()) - 1;
      if (tree_.parent(variable) != kNoVar) node.parent = node_of_[tree_.parent(variable)];
      nodes[node.parent].children.push_back(node_of_[variable]);
      node.summed = query_[variable] == 0;
    }
    if (node.summed) return;
    for (const FactorId id : variable == kNoVar ? tree_.constants() : tree_.factors(variable))
      node.terms.emplace_back(model_, model_.factor(id), variable);
    const auto first = std::ssize(waiting);
    const auto adopt = [&](Var child) {
      if (open_[child] != 0) return waiting.push_back(child);
      node.terms.emplace_back(model_, buckets_.message(buckets_.plan().parts(child)[0]), variable);
    };
    const auto is_root = [&](Var each) { return tree_.parent(each) == kNoVar; };
    if (variable == kNoVar)
      std::ranges::for_each(tree_.order() | std::views::filter(is_root), adopt);
    if (variable != kNoVar) tree_.for_each_child(variable, adopt);
    std::reverse(waiting.begin() + first, waiting.end());
  }

  void route_messages(double max_passing, Pacer pace) {
    double passed = 0;
    for (MessageId id = buckets_.plan().size(); id-- > 0;) {
      const Scope scope = buckets_.plan().part(id).scope;
      const Var from = scope[0];
      const Var to = scope.size() > 1 ? scope[1] : kNoVar;
      if (open_[from] == 0) continue;
      // Parents come first here, and pass their component's node down.
      if (node_of_[from] == 0) node_of_[from] = node_of_[tree_.parent(from)];
      if (to != kNoVar && query_[to] == 0) continue;
      int node = node_of_[from];
      for (; nodes[nodes[node].parent].variable != to; node = nodes[node].parent) {
        if (++passed > max_passing) return nodes.clear();
        if (pace()) memory_.resize(2 * sizeof(MessageId) * passed);
        nodes[node].passing.push_back(id);
      }
      nodes[node].arriving.emplace_back(id, Term(model_, buckets_.message(id), to));
    }
  }

  const Model& model_;
  Query query_;
  const BucketPlan& tree_;
  const Buckets& buckets_;
  Budget::Reservation memory_;
  std::vector<std::uint8_t> open_ = std::vector<std::uint8_t>(model_.variable_count());
  std::vector<int> node_of_ = std::vector<int>(model_.variable_count());
};

}  // namespace summax::marginal
