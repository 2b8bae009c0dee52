// Expansion moves (Boykov, Veksler and Zabih 2001) guided by messages, which mend the large flat
// regions that message passing settles only slowly. A label is offered just to the nodes whose
// beliefs nearly favour it, and the messages give the cut most of its flow in advance.
#pragma once

#include <algorithm>
#include <vector>

#include "summax/image/chains.hpp"
#include "summax/image/fusion.hpp"
#include "summax/image/min_cut.hpp"

namespace summax::image {

class Expansions {
 public:
  Expansions(const IntegerMrf& mrf, const ChainState& chains, Budget& budget)
      : mrf_(mrf), chains_(chains), budget_(budget) {
    const double bytes = 36.0 * mrf.size() + 24.0 * mrf.edges.size();
    workers_.resize(std::min(threads_that_fit(budget, bytes), group_));
    memory_ = budget.reserve(bytes * workers_.size());
  }

  // Expands each label once, where its share of belief is within `reach` caps of the present one's.
  void improve(Labelling& labelling, double reach) {
    const Lists<Node> offers = offers_for(labelling, reach);
    // A group of labels is solved at once from one labelling; fusing then keeps what still gains.
    // Its labels lie far apart, so that they seldom compete for a node.
    const State groups = (mrf_.labels + group_ - 1) / group_;
    std::vector<std::vector<Node>> takers(group_);
    Fusion fusion(mrf_);
    Labelling proposal = labelling;
    for (State group = 0; group < groups; ++group) {
      const std::size_t count = (mrf_.labels - group + groups - 1) / groups;
      const auto expand_member = [&](std::size_t member) {
        const State label = group + groups * static_cast<State>(member);
        takers[member] =
            expand(label, offers[label], labelling, workers_[Crew::member() % workers_.size()]);
      };
      parallel_for(budget_, count, expand_member, workers_.size());
      for (std::size_t member = 0; member < count; ++member) {
        for (const Node node : takers[member])
          proposal[node] = group + groups * static_cast<State>(member);
        fusion.fuse(labelling, proposal, takers[member]);
      }
    }
  }

 private:
  using Cost = kernels::Cost;
  static constexpr MinCut::Id kHeld = -1;

  struct alignas(64) Worker {
    MinCut cut;
    std::vector<MinCut::Id> ids;  // of each node in the cut
  };

  // For each label, the nodes that might take it.
  [[nodiscard]] Lists<Node> offers_for(const Labelling& labelling, double reach) const {
    const auto found = map_chunks(budget_, mrf_.size(), 4096, [&](Node begin, Node end) {
      budget_.check();
      std::vector<std::pair<State, Node>> own;
      for (Node node = begin; node < end; ++node) {
        const Cost* shares = chains_.share(node);
        const Cost limit =
            shares[labelling[node]] + static_cast<Cost>(mrf_.largest_cap(node) * reach);
        for (State label = 0; label < mrf_.labels; ++label) {
          if (shares[label] <= limit && label != labelling[node]) own.emplace_back(label, node);
        }
      }
      return own;
    });
    budget_.require(sum_over(found, [](const auto& chunk) { return 12.0 * chunk.size(); }));
    return Lists<Node>::grouped(mrf_.labels, [&](auto emit) {
      for (const auto& chunk : found) {
        for (const auto& [label, node] : chunk) emit(label, node);
      }
    });
  }

  // The nodes that take `label` in the best move. They end on the sink's side of the cut.
  std::vector<Node> expand(State label, std::span<const Node> offered, const Labelling& labelling,
                           Worker& worker) const {
    budget_.check();
    auto& [cut, ids] = worker;
    ids.resize(mrf_.size(), kHeld);
    cut.reset(offered.size());
    for (MinCut::Id id = 0; id < std::ssize(offered); ++id) ids[offered[id]] = id;
    for (const Node node : offered) {
      const State own = labelling[node];
      const auto change = [&](const Cost* costs) { return costs[label] - costs[own]; };
      Cost supply = change(mrf_.unary(node)->data());
      for (const auto id : mrf_.earlier_edges(node)) {
        const IntegerMrf::Edge& edge = mrf_.edges[id];
        const State other = labelling[edge.earlier];
        if (ids[edge.earlier] == kHeld) supply += edge.cost(label, other) - edge.cost(own, other);
      }
      for (const auto id : mrf_.later_edges(node)) {
        const IntegerMrf::Edge& edge = mrf_.edges[id];
        const State other = labelling[edge.later];
        const Cost now = edge.cost(own, other);
        const Cost most = edge.cost(label, other) - now;
        if (ids[edge.later] == kHeld) {
          supply += most;
          continue;
        }
        // Any split of the edge's cost within these limits gives the same cut.
        const Cost least = -edge.cost(own, label);
        const Cost split = std::clamp(change(chains_.message(id)), least, most);
        supply += split;
        cut.add_supply(ids[edge.later], -now - split);
        cut.add_arcs(ids[node], ids[edge.later], split - least, most - split);
      }
      cut.add_supply(ids[node], supply);
    }
    cut.solve(budget_);
    std::vector<Node> takers;
    for (const Node node : offered) {
      if (cut.with_sink(std::exchange(ids[node], kHeld))) takers.push_back(node);
    }
    return takers;
  }

  const IntegerMrf& mrf_;
  const ChainState& chains_;
  Budget& budget_;
  int group_ = std::max(8, mrf_.labels / 4);  // the labels that are solved at once
  std::vector<Worker> workers_;
  Budget::Reservation memory_;
};

}  // namespace summax::image
