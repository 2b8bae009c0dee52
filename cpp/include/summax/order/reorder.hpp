// Improves an order one region at a time. A connected part of the bucket tree can be eliminated in
// any order without changing a table outside it, so a cheaper order for it is a cheaper order.
#pragma once

#include <algorithm>
#include <queue>
#include <vector>

#include "summax/order/greedy_order.hpp"

namespace summax::ordering {

class RegionSearch {
 public:
  RegionSearch(const Model& model, const CoreGraph& core, Order order, Budget& budget)
      : model_(model),
        core_(core),
        budget_(budget),
        order_(std::move(order)),
        local_(model.variable_count(), kNoVar) {}

  [[nodiscard]] const Order& order() const { return order_; }

  // Tries one region and one greedy rule, and adds the effort to `steps`.
  void attempt(Random& random, double& steps) {
    const std::vector<Var> region = grow_region(random);
    const CoreGraph graph = graph_of(region);
    EliminationCost limit{order_.cost.largest, 0, kInfinity};
    for (const Var variable : region) limit.work += table(variable);
    const Order found =
        greedy_order(graph, GreedyRule::drawn(random), random, limit, steps, budget_);
    steps += 2.0 * core_.size() + 3.0 * graph.neighbours.items().size();
    if (found.found && found.cost.work < limit.work) {
      adopt(region, graph, found.variables);
      steps += 40.0 * model_.variable_count();
    }
    for (const Var variable : graph.variables) local_[variable] = kNoVar;
  }

 private:
  static constexpr double kSmallRegion = 20;
  // Regions that keep to the dearest buckets leave in place the separators that made them dear.
  static constexpr double kWandering = 100;

  [[nodiscard]] double table(Var variable) const {
    return entry_count(model_, tree_.scope(variable));
  }
  [[nodiscard]] bool in_core(Var variable) const {
    return variable != kNoVar && tree_.position(variable) >= std::ssize(core_.peeled.variables);
  }

  // From a bucket drawn by its cost, along the tree.
  std::vector<Var> grow_region(Random& random) {
    Var step = model_.variable_count() - 1;
    for (double left = random.uniform() * (order_.cost.work - core_.peeled.cost.work);
         step > std::ssize(core_.peeled.variables); --step) {
      left -= table(tree_.order()[step]);
      if (left <= 0) break;
    }
    const double size = kSmallRegion * std::pow(core_.size() / kSmallRegion, random.uniform());
    std::vector<Var> region;
    std::priority_queue<std::pair<double, Var>> rim;
    const auto reach = [&](Var variable) {
      if (!in_core(variable) || local_[variable] != kNoVar) return;
      rim.emplace(std::log(table(variable)) + kWandering * random.uniform(), variable);
    };
    for (reach(tree_.order()[step]); !rim.empty() && std::ssize(region) <= size;) {
      const Var variable = rim.top().second;
      rim.pop();
      local_[variable] = static_cast<Var>(region.size());
      region.push_back(variable);
      reach(tree_.parent(variable));
      tree_.for_each_child(variable, reach);
    }
    return region;
  }

  [[nodiscard]] Var top_of(const std::vector<Var>& region) const {
    return std::ranges::max(region, {}, [&](Var variable) { return tree_.position(variable); });
  }

  // The region as its own buckets see it, with the separator above it held back.
  CoreGraph graph_of(const std::vector<Var>& region) {
    CoreGraph graph;
    graph.variables = region;
    const std::span<const Var> above = tree_.separator(top_of(region));
    graph.variables.insert(graph.variables.end(), above.begin(), above.end());
    for (Var vertex = 0; vertex < graph.size(); ++vertex) {
      const Var variable = graph.variables[vertex];
      local_[variable] = vertex;
      graph.states.push_back(model_.states(variable));
      graph.last.push_back(vertex < std::ssize(region) ? core_.last[core_.vertex_of(variable)]
                                                       : kHeld);
    }
    EdgeSet known(graph.size());
    std::vector<std::pair<Var, Var>> edges;
    const auto join = [&](std::span<const Var> clique) {
      for (const Var first : clique) {
        for (const Var second : clique) {
          const std::pair edge(local_[first], local_[second]);
          if (edge.second <= edge.first || edge.first == kNoVar ||
              known.contains(edge.first, edge.second))
            continue;
          known.insert(edge.first, edge.second);
          edges.push_back(edge);
        }
      }
    };
    join(above);
    for (const Var variable : region) {
      for (const FactorId id : tree_.factors(variable)) join(model_.scope(id));
      tree_.for_each_child(variable, [&](Var child) {
        if (local_[child] == kNoVar) join(tree_.separator(child));
      });
    }
    graph.neighbours = Lists<Var>::grouped(graph.size(), [&](auto emit) {
      for (const auto& [first, second] : edges) {
        emit(first, second);
        emit(second, first);
      }
    });
    return graph;
  }

  // The region goes where its top was, which is after all that hangs from it.
  void adopt(const std::vector<Var>& region, const CoreGraph& graph,
             std::span<const Var> vertices) {
    const Var top = top_of(region);
    std::vector<Var> order;
    for (const Var variable : std::span(order_.variables).subspan(core_.peeled.variables.size())) {
      if (variable == top) {
        for (const Var vertex : vertices.first(region.size()))
          order.push_back(core_.vertex_of(graph.variables[vertex]));
      } else if (local_[variable] == kNoVar || local_[variable] >= std::ssize(region)) {
        order.push_back(core_.vertex_of(variable));
      }
    }
    order_.variables = core_.whole_order(order);
    tree_ = BucketPlan(model_, order_);
    order_.cost = tree_.cost();
  }

  const Model& model_;
  const CoreGraph& core_;
  Budget& budget_;
  Order order_;
  BucketPlan tree_{model_, order_};
  std::vector<Var> local_;  // a variable's vertex in the region's graph
};

}  // namespace summax::ordering
