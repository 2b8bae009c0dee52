// Finds cycles of any length that a fractional cut frustrates (Barahona and Mahjoub 1986).
// Call an odd set of a cycle's edges cut and the rest uncut: a real cut must contradict one of
// them. So a cycle is frustrated when the fractional cut contradicts it by less than 1 in all, and
// such cycles are short paths in the graph whose nodes also carry a parity.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "summax/base/parallel.hpp"
#include "summax/dual/cut_graph.hpp"

namespace summax {

// Twice an edge's number, plus 1 if the cycle calls it cut.
using SignedEdge = std::int32_t;

class alignas(64) ParityPaths {
 public:
  using Node = std::int32_t;  // twice a graph node, plus the parity of the claims that led there

  ParityPaths(const CutGraph& graph, std::span<const double> cut)
      : graph_(graph), cut_(cut), visits_(2 * (static_cast<std::size_t>(graph.ground()) + 1)) {}

  [[nodiscard]] double contradiction(SignedEdge claim) const {
    return claim % 2 != 0 ? 1 - cut_[claim / 2] : cut_[claim / 2];
  }

  // Dijkstra from `source`, over paths that contradict by less than `radius`, until `target` or
  // `most` nodes are reached. It never passes through the ground, which is next to everything.
  void explore(Var source, Node target, double radius, std::size_t most) {
    for (const Node node : touched_) visits_[node] = {};
    touched_.assign(1, 2 * source);
    visits_[2 * source] = {0, 0, kStart};
    open_.assign(1, {0.0F, 2 * source});
    while (!open_.empty() && most > 0) {
      std::ranges::pop_heap(open_, std::greater{});
      const auto [length, node] = open_.back();
      open_.pop_back();
      if (node == target) return;
      if (length > visits_[node].length || (node / 2 == graph_.ground() && node / 2 != source))
        continue;
      --most;
      for (const auto [edge, to] : graph_.links(node / 2)) {
        for (const SignedEdge claim : {2 * edge, 2 * edge + 1}) {
          const auto step = static_cast<float>(contradiction(claim));
          const Visit visit{length + step + kHop, visits_[node].contradiction + step, claim};
          const Node next = 2 * to + ((node ^ claim) & 1);
          if (visit.contradiction >= radius || visit.length >= visits_[next].length) continue;
          if (visits_[next].length == kUnreached) touched_.push_back(next);
          visits_[next] = visit;
          open_.emplace_back(visit.length, next);
          std::ranges::push_heap(open_, std::greater{});
        }
      }
    }
  }

  [[nodiscard]] double contradiction_to(Node node) const { return visits_[node].contradiction; }
  [[nodiscard]] std::size_t visited() const { return touched_.size(); }

  void append_path(Node node, std::vector<SignedEdge>& claims) const {
    while (visits_[node].claim != kStart) {
      const SignedEdge claim = claims.emplace_back(visits_[node].claim);
      const CutGraph::Edge& edge = graph_.edge(claim / 2);
      node = 2 * (edge.from + edge.to - node / 2) + ((node ^ claim) & 1);
    }
  }

 private:
  static constexpr SignedEdge kStart = -1;
  static constexpr float kUnreached = 1e9F;
  static constexpr float kHop = 0.002F;  // short cycles are cheaper to keep and converge sooner

  struct Visit {
    float length = kUnreached;
    float contradiction = kUnreached;
    SignedEdge claim = kStart;
  };

  const CutGraph& graph_;
  std::span<const double> cut_;
  std::vector<Visit> visits_;
  std::vector<Node> touched_;
  std::vector<std::pair<float, Node>> open_;
};

struct FrustratedCycles {
  Lists<SignedEdge> cycles;
  double work = 0;
};

// Any frustrated cycle claims, for some edge, the opposite of what the assignment `sides` does with
// it. So it is enough to close such a claim on each edge where `cut` and `sides` differ.
inline FrustratedCycles frustrated_cycles(const CutGraph& graph, std::span<const double> cut,
                                          std::span<const State> sides, std::size_t most_nodes,
                                          Budget& budget) {
  constexpr double kLeastFrustration = 0.01;
  const CutGraph::EdgeId count = std::max(8, graph.edge_count() / 2048);
  budget.check();
  ParityPaths from_ground(graph, cut);
  from_ground.explore(graph.ground(), -1, 1, SIZE_MAX);
  std::vector<FrustratedCycles> parts(count);
  std::vector<std::optional<ParityPaths>> by_thread(budget.threads());
  parallel_for(budget, count, [&](std::size_t part) {
    auto& own = by_thread[Crew::member() % by_thread.size()];
    ParityPaths& local = own ? *own : own.emplace(graph, cut);
    std::vector<SignedEdge> claims;
    for (auto id = static_cast<CutGraph::EdgeId>(part); id < graph.edge_count(); id += count) {
      const CutGraph::Edge& edge = graph.edge(id);
      const State parity = sides[edge.from] ^ sides[edge.to];
      const SignedEdge closing = 2 * id + 1 - parity;
      const double radius = 1 - local.contradiction(closing) - kLeastFrustration;
      if (radius <= 0) continue;
      budget.check();
      const auto offer = [&] {
        claims.push_back(closing);
        std::ranges::sort(claims);
        const auto same_edge = [](SignedEdge first, SignedEdge second) {
          return first / 2 == second / 2;
        };
        if (std::ranges::adjacent_find(claims, same_edge) == claims.end()) {
          parts[part].cycles.append(claims);
        }
        claims.clear();
      };
      for (const State start : {0, 1}) {
        const auto first = 2 * edge.from + start;
        const auto second = 2 * edge.to + (start ^ parity);
        if (from_ground.contradiction_to(first) + from_ground.contradiction_to(second) < radius) {
          from_ground.append_path(first, claims);
          from_ground.append_path(second, claims);
          offer();
        }
      }
      const auto target = 2 * edge.to + parity;
      local.explore(edge.from, target, radius, most_nodes);
      parts[part].work += static_cast<double>(local.visited());
      if (local.contradiction_to(target) < radius) {
        local.append_path(target, claims);
        offer();
      }
    }
  });
  budget.check();
  FrustratedCycles all{{}, static_cast<double>(from_ground.visited())};
  for (const FrustratedCycles& part : parts) {
    for (std::size_t at = 0; at < part.cycles.size(); ++at) all.cycles.append(part.cycles[at]);
    all.work += part.work;
  }
  return all;
}

}  // namespace summax
