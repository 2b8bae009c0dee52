// A binary pairwise model as a weighted cut. One more node, the ground, is always in state 0, and
// unary tables are edges to it. The cut's score is never below the model's, up to rounding.
#pragma once

#include <algorithm>
#include <array>
#include <vector>

#include "summax/model/measure.hpp"
#include "summax/model/terms.hpp"

namespace summax {

class CutGraph {
 public:
  using EdgeId = std::int32_t;
  struct Edge {
    Var from;
    Var to;
    double weight;  // earned when the ends differ
  };
  struct Link {
    EdgeId edge;
    Var to;
  };

  // Entries more than `deepest` below their table's best are raised to that.
  CutGraph(const Terms& terms, double deepest)
      : ground_(terms.model().variable_count()), constant_(constant_of(terms.model())) {
    const auto centre = [&](auto& table) {
      const double best = std::ranges::max(table);
      for (double& entry : table) entry = entry == best ? 0 : std::max(entry - best, -deepest);
      constant_ += best;
      constant_ += table[0];
    };
    std::vector<double> fields(ground_);
    for (Var variable = 0; variable < ground_; ++variable) {
      std::array<double, 2> table{};
      terms.for_each_unary_entry(variable,
                                 [&](auto at, double entry, auto) { table[at] += entry; });
      centre(table);
      fields[variable] = table[1] - table[0];
    }
    for (Term term = 0; term < terms.count(); ++term) {
      std::array<double, 4> table{};
      terms.for_each_entry(term, [&](auto at, double entry, auto) { table[at] += entry; });
      centre(table);
      const auto ends = terms.scope(term);
      const double both = table[3] - table[0];
      fields[ends[0]] += (both + (table[2] - table[1])) / 2;
      fields[ends[1]] += (both - (table[2] - table[1])) / 2;
      edges_.push_back({ends[0], ends[1], ((table[1] + table[2]) - (table[0] + table[3])) / 2});
    }
    for (Var variable = 0; variable < ground_; ++variable) {
      if (fields[variable] != 0) edges_.push_back({variable, ground_, fields[variable]});
    }
    links_ = Lists<Link>::grouped(ground_ + 1, [&](auto emit) {
      for (EdgeId id = 0; id < edge_count(); ++id) {
        emit(edges_[id].from, Link{id, edges_[id].to});
        emit(edges_[id].to, Link{id, edges_[id].from});
      }
    });
  }

  [[nodiscard]] Var ground() const { return ground_; }
  [[nodiscard]] EdgeId edge_count() const { return static_cast<EdgeId>(edges_.size()); }
  [[nodiscard]] const Edge& edge(EdgeId id) const { return edges_[id]; }
  [[nodiscard]] std::span<const Link> links(Var node) const { return links_[node]; }
  [[nodiscard]] const AccurateSum& constant() const { return constant_; }

 private:
  Var ground_;
  AccurateSum constant_;
  std::vector<Edge> edges_;
  Lists<Link> links_;
};

// Union-find that also knows whether two nodes are on the same side. The highest node leads its
// set, so the ground leads all that are tied to it.
class ParityUnionFind {
 public:
  explicit ParityUnionFind(Var nodes)
      : sets_(2 * static_cast<std::size_t>(nodes)), last_(nodes - 1) {}

  // Does nothing if the two are related already.
  void relate(Var first, Var second, bool differ) {
    if (leader(first) == leader(second)) return;
    sets_.join(copy(first, false), copy(second, differ));
    sets_.join(copy(first, true), copy(second, !differ));
  }
  Var leader(Var node) { return last_ - sets_.find(copy(node, false)) / 2; }
  // 1 if the node is opposite its leader.
  State side(Var node) { return sets_.find(copy(node, false)) % 2; }

 private:
  [[nodiscard]] std::int32_t copy(Var node, bool flipped) const {
    return 2 * (last_ - node) + (flipped ? 1 : 0);
  }

  DisjointSets sets_;
  Var last_;
};

}  // namespace summax
