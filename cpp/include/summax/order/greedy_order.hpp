// Orders that always take the vertex which looks cheapest now: min-fill and its relatives.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "summax/order/core_graph.hpp"
#include "summax/order/fill_graph.hpp"

namespace summax::ordering {

struct GreedyRule {
  bool weighted = false;  // an edge weighs the product of its ends' state counts
  double fill = 1;        // the score's share of fill,
  double degree = 0;      // and of the neighbours' weight, which may be negative
  double noise = 0;       // each vertex's fill is scaled by up to 1 + noise

  static GreedyRule drawn(Random& random) {
    return {.weighted = random.below(2) == 0,
            .degree = random.uniform(-1.5, 0.5),
            .noise = random.uniform() * random.uniform()};
  }
};

// A tournament tree: the vertex of least score, under changes of score.
class Cheapest {
 public:
  explicit Cheapest(Var count) : count_(count), nodes_(2 * count, {kInfinity, kNoVar}) {}

  [[nodiscard]] Var vertex() const { return nodes_[1].vertex; }
  void set(Var vertex, double score) {
    std::size_t node = count_ + vertex;
    nodes_[node] = {score, score < kInfinity ? vertex : kNoVar};
    for (; node > 1; node /= 2) {
      const std::size_t left = node & ~std::size_t{1};
      const Node winner = nodes_[left + (nodes_[left + 1].score < nodes_[left].score ? 1 : 0)];
      Node& parent = nodes_[node / 2];
      if (parent.vertex == winner.vertex && parent.score == winner.score) break;
      parent = winner;
    }
  }

 private:
  struct Node {
    double score;
    Var vertex;
  };
  std::size_t count_;
  std::vector<Node> nodes_;
};

// Past this many neighbours no table could be made, and each step would cost its cube.
inline constexpr std::size_t kHopelessDegree = 192;

// An order of the core's vertices, or none if a table or the total would pass `limit`. A hopeless
// order is finished by degree, and its cost is left infinite. Adds its effort to `steps`.
inline Order greedy_order(const CoreGraph& core, const GreedyRule& rule, Random& random,
                          const EliminationCost& limit, double& steps, Budget& budget) {
  const Budget::Reservation memory =
      budget.reserve(160.0 * core.size() + 16.0 * core.neighbours.items().size());
  FillGraph graph(core.neighbours, rule.weighted ? core.states : std::span<const State>());
  auto check = [&, pace = Pacer(&budget), paced = 0.0]() mutable {
    pace(graph.steps() - std::exchange(paced, graph.steps()));
  };
  std::vector<double> luck(core.size());
  for (Var vertex = 0; vertex < core.size(); ++vertex) {
    // In a large graph, ties that go by number keep the order near in memory.
    luck[vertex] =
        rule.noise == 0 && core.size() > 4096 ? 1.0 * vertex / core.size() : random.uniform();
    for (const Var other : core.neighbours[vertex]) {
      if (other < vertex) graph.connect(vertex, other);
    }
    check();
  }
  Cheapest cheapest(core.size());
  std::uint8_t phase = 0;
  const auto rescore = [&](Var vertex) {
    if (core.last[vertex] != phase) return;
    const double fill = graph.fill(vertex) * (1 + rule.noise * luck[vertex]);
    // A vertex with no fill is always safe to take.
    const double score =
        fill == 0 ? -1e12 : rule.fill * fill + rule.degree * graph.neighbour_weight(vertex);
    cheapest.set(vertex, score + 0.01 * luck[vertex]);
  };
  Order order{{}, core.peeled.cost};
  order.variables.reserve(core.size());
  for (; phase < 2 && order.found && order.cost.work < kInfinity; ++phase) {
    for (Var vertex = 0; vertex < core.size(); ++vertex) rescore(vertex);
    for (Var vertex = cheapest.vertex(); vertex != kNoVar; vertex = cheapest.vertex()) {
      double entries = 1;
      for (const Var other : graph.neighbours(vertex)) entries *= core.states[other];
      order.cost.add_bucket(entries, core.states[vertex]);
      order.found = order.cost.largest <= limit.largest && order.cost.work <= limit.work;
      if (graph.neighbours(vertex).size() > kHopelessDegree) order.cost = Order::none().cost;
      if (!order.found || order.cost.work == kInfinity) break;
      order.variables.push_back(vertex);
      cheapest.set(vertex, kInfinity);
      graph.eliminate(vertex);
      graph.drain_changes(rescore);
      check();
    }
  }
  steps += graph.steps() + 30.0 * core.size();
  if (!order.found) return Order::none();
  const auto done = std::ssize(order.variables);
  for (Var vertex = 0; vertex < core.size(); ++vertex) {
    if (!graph.gone(vertex)) order.variables.push_back(vertex);
  }
  std::ranges::sort(order.variables.begin() + done, order.variables.end(), {}, [&](Var vertex) {
    return std::tuple(core.last[vertex], graph.neighbour_weight(vertex), vertex);
  });
  return order;
}

}  // namespace summax::ordering
