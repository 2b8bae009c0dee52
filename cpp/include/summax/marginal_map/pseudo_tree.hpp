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
  int end = 0;          // of its descendants
  std::vector<int> children;
  std::vector<Term> terms;  // its factors, and the messages of its closed children
  // The messages that leave its subtree, whose sum bounds its value: those that end at its parent,
  // and those that go further.
  std::vector<std::pair<MessageId, Term>> arriving;
  std::vector<MessageId> passing;
};

class PseudoTree {
 public:
  static constexpr int kMaxHeight = 2000;  // keeps the search's recursion within a small stack

  // `buckets` has been run, on the order of `tree`.
  PseudoTree(const Model& model, Query query, const BucketPlan& tree, const Buckets& buckets)
      : model_(model),
        query_(query),
        tree_(tree),
        buckets_(buckets),
        open_(model.variable_count(), 0) {
    std::vector<Var> roots;
    std::vector<int> heights(model.variable_count(), 1);
    for (Var step = 0; step < model.variable_count(); ++step) {
      const Var variable = tree.variable_at(step);
      const Var parent = tree.parent(variable);
      open_[variable] |= buckets.plan().parts(variable).size() > 1 ? 1 : 0;
      if (heights[variable] > kMaxHeight) return;
      if (parent == kNoVar) {
        roots.push_back(variable);
      } else if (open_[variable] != 0) {
        open_[parent] = 1;
        if (query[parent] != 0) heights[parent] = std::max(heights[parent], heights[variable] + 1);
      }
    }
    node_of_.assign(model.variable_count(), 0);
    add_node(kNoVar, roots);
    route_messages();
  }

  // Empty if the tree is too tall.
  std::vector<Node> nodes;

 private:
  int add_node(Var variable, std::span<const Var> children) {
    Node node;
    node.variable = variable;
    const auto number = static_cast<int>(nodes.size());
    nodes.emplace_back();
    parents_.push_back(0);
    if (variable != kNoVar) node_of_[variable] = number;
    node.summed = variable != kNoVar && query_[variable] == 0;
    if (!node.summed) {
      for (const FactorId id : variable == kNoVar ? tree_.constants() : tree_.factors(variable)) {
        node.terms.emplace_back(model_, model_.factor(id), variable);
      }
      for (const Var child : children) {
        if (open_[child] == 0) {
          node.terms.emplace_back(model_, buckets_.message(buckets_.plan().parts(child)[0]),
                                  variable);
          continue;
        }
        std::vector<Var> below;
        tree_.for_each_child(child, [&](Var each) { below.push_back(each); });
        node.children.push_back(add_node(child, below));
        parents_[node.children.back()] = number;
      }
    }
    node.end = static_cast<int>(nodes.size());
    nodes[number] = std::move(node);
    return number;
  }

  void route_messages() {
    for (MessageId id = buckets_.plan().size(); id-- > 0;) {
      const Scope scope = buckets_.plan().part(id).scope;
      const Var from = scope[0];
      const Var to = scope.size() > 1 ? scope[1] : kNoVar;
      if (open_[from] == 0) continue;
      // Parents come first here, and pass their component's node down.
      if (node_of_[from] == 0) node_of_[from] = node_of_[tree_.parent(from)];
      if (to != kNoVar && query_[to] == 0) continue;
      int node = node_of_[from];
      for (; nodes[parents_[node]].variable != to; node = parents_[node]) {
        nodes[node].passing.push_back(id);
      }
      nodes[node].arriving.emplace_back(id, Term(model_, buckets_.message(id), to));
    }
  }

  const Model& model_;
  Query query_;
  const BucketPlan& tree_;
  const Buckets& buckets_;
  std::vector<std::uint8_t> open_;
  std::vector<int> node_of_;
  std::vector<int> parents_;
};

}  // namespace summax::marginal
