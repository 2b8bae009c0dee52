// How many assignments a decision graph holds: exactly, and as logs for drawing among them.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "summax/base/accurate_sum.hpp"
#include "summax/base/pacer.hpp"
#include "summax/base/random.hpp"
#include "summax/optima/decision_graph.hpp"
#include "summax/optima/natural.hpp"

namespace summax {

inline Natural count(const DecisionGraph& graph, Budget& budget) {
  using Node = DecisionGraph::Node;
  if (graph.empty()) return {};
  // Counts along a long chain are long too, so each is dropped after its last use.
  std::vector<std::int32_t> uses(graph.node_count(), 0);
  for (DecisionGraph::Arc arc = 0; arc < graph.arc_count(); ++arc) {
    for (const Node child : graph.children(arc)) ++uses[child];
  }
  std::vector<Natural> counts(graph.node_count());
  for (Node node = 0; node < graph.node_count(); ++node) {
    if (node % 256 == 255) budget.check();
    for (const auto arc : graph.arcs(node)) {
      Natural product(1);
      Natural batch(1);  // gathers small factors, to spare passes over a long product
      for (const Node child : graph.children(arc)) {
        batch = batch * counts[child];
        if (--uses[child] == 0) counts[child] = {};
        if (batch.limbs().size() < 16) continue;
        product = product * std::exchange(batch, Natural(1));
        budget.check();
      }
      counts[node] += product * batch;
    }
  }
  return counts.back();
}

// Draws members uniformly, by taking each arc in proportion to the members below it.
class Sampler {
 public:
  explicit Sampler(const DecisionGraph& graph) : graph_(graph), share_(graph.arc_count()) {
    std::vector<double> log_counts(graph.node_count());
    for (DecisionGraph::Node node = 0; node < graph.node_count(); ++node) {
      const auto arcs = graph.arcs(node);
      double largest = 0;
      for (const auto arc : arcs) {
        AccurateSum below;
        for (const auto child : graph.children(arc)) below += log_counts[child];
        largest = std::max(largest, share_[arc] = below.value());
      }
      double total = 0;
      for (const auto arc : arcs) share_[arc] = total += std::exp(share_[arc] - largest);
      for (const auto arc : arcs) share_[arc] /= total;
      log_count_ = log_counts[node] = largest + std::log(total);
    }
  }

  [[nodiscard]] double log_count() const { return log_count_; }

  void draw(Random& random, std::span<State> assignment) const {
    graph_.walk(assignment, [&](DecisionGraph::Node node) {
      const auto arcs = graph_.arcs(node);
      const double point = random.uniform();
      return *std::ranges::partition_point(arcs, [&](auto arc) { return share_[arc] <= point; });
    });
  }

 private:
  const DecisionGraph& graph_;
  std::vector<double> share_;  // cumulative over a node's arcs, ending at exactly 1
  double log_count_ = kForbidden;
};

}  // namespace summax
