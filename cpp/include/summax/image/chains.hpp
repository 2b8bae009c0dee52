// Sequential tree-reweighted message passing (Kolmogorov 2006) over an MRF's monotonic chains.
// An edge holds one message, towards the end that the next pass reaches first.
#pragma once

#include <algorithm>
#include <array>
#include <numeric>
#include <type_traits>
#include <vector>

#include "summax/base/random.hpp"
#include "summax/image/integer_mrf.hpp"

namespace summax::image {

class ChainState {
 public:
  ChainState(const IntegerMrf& mrf, Budget& budget)
      : mrf_(mrf),
        budget_(budget),
        memory_(budget.reserve(1.0 * sizeof(Costs) * mrf.packs * (mrf.edges.size() + mrf.size()))),
        shares_(std::size_t{1} * mrf.size() * mrf.packs),
        bounds_(mrf.tiles.size()) {
    grow_with_zeros<Costs>(messages_, mrf.edges.size() * mrf.packs, budget, Costs::Zero());
  }

  // A forward and a backward pass. Returns a bound on the energy: a pass rewrites it as that
  // constant plus terms that are never negative. Given a `labelling`, it rounds to that on the
  // way, and keeps the shares.
  Energy iterate(Labelling* labelling) {
    pass<true>(labelling);
    return pass<false>(labelling);
  }

  // Rounds the kept shares with a random handicap for each label, of up to `reach` caps. Being the
  // same everywhere, it tips whole regions whose best label is in doubt.
  void round_tilted(Labelling& labelling, Random random, double reach) const {
    std::vector<double> handicaps(mrf_.labels);
    for (double& handicap : handicaps) handicap = random.uniform(0, reach);
    checked_chunks(budget_, mrf_.size(), 4096, [&](Node begin, Node end) {
      for (Node node = begin; node < end; ++node) {
        const double cap = mrf_.largest_cap(node);
        const auto cost = [&](State label) { return share(node)[label] + cap * handicaps[label]; };
        labelling[node] = std::ranges::min(std::views::iota(0, mrf_.labels), {}, cost);
      }
    });
  }

  // By label: the message to an edge's earlier node, and one chain's share of a node's belief.
  [[nodiscard]] const kernels::Cost* message(std::size_t edge) const {
    return messages_[edge * mrf_.packs].data();
  }
  [[nodiscard]] const kernels::Cost* share(std::size_t node) const {
    return shares_[node * mrf_.packs].data();
  }

 private:
  using Costs = kernels::Costs;

  // Room for one node's costs, which stays in registers where its size is fixed.
  template <int kPacks>
  static auto label_room(int packs) {
    std::conditional_t<kPacks == 0, std::vector<Costs>, std::array<Costs, kPacks>> room;
    if constexpr (kPacks == 0) room.resize(packs);
    return room;
  }

  template <bool kForward>
  Energy pass(Labelling* labelling) {
    mrf_.tiles.sweep(kForward, budget_, [&](std::size_t tile, Node begin, Node end) {
      budget_.check();
      bounds_[tile] = mrf_.packs == 1   ? pass_tile<kForward, 1>(begin, end, labelling)
                      : mrf_.packs == 2 ? pass_tile<kForward, 2>(begin, end, labelling)
                                        : pass_tile<kForward, 0>(begin, end, labelling);
    });
    return std::accumulate(bounds_.begin(), bounds_.end(), Energy{0});
  }

  template <bool kForward, int kPacks>
  SUMMAX_KERNEL Energy pass_tile(Node begin, Node end, Labelling* labelling) {
    const kernels::LabelKernel<kPacks> kernel(mrf_.packs);
    const int packs = kernel.packs();
    auto total = label_room<kPacks>(packs);
    auto costs = label_room<kPacks>(packs);
    Costs* const messages = messages_.data();
    const IntegerMrf::Edge* const edges = mrf_.edges.data();
    const auto add_messages = [&](auto ids) {
      for (const std::size_t edge : ids) {
        for (int pack = 0; pack < packs; ++pack) total[pack] += messages[edge * packs + pack];
      }
    };
    Energy bound = 0;
    for (Node step = begin; step < end; ++step) {
      const Node node = kForward ? step : begin + end - 1 - step;
      const auto earlier = mrf_.earlier_edges(node);
      const auto later = mrf_.later_edges(node);
      for (int pack = 0; pack < packs; ++pack) total[pack] = mrf_.unary(node)[pack];
      add_messages(later);
      if (kForward && labelling != nullptr) {
        for (int pack = 0; pack < packs; ++pack) costs[pack] = total[pack];
        for (const std::size_t edge : earlier) {
          kernel.add_edge(costs.data(), edges[edge].cost, (*labelling)[edges[edge].earlier]);
        }
        (*labelling)[node] = kernel.best_label(costs.data());
      }
      add_messages(earlier);
      bound += share_out(total.data(), std::max<std::size_t>(earlier.size(), later.size()), kernel);
      if (!kForward && labelling != nullptr) {
        for (int pack = 0; pack < packs; ++pack)
          shares_[std::size_t{1} * node * packs + pack] = total[pack];
      }
      const auto send = [&](auto ids) {
        for (const std::size_t edge : ids) {
          Costs* stored = &messages[edge * packs];
          for (int pack = 0; pack < packs; ++pack) costs[pack] = total[pack] - stored[pack];
          bound += kernel.send(costs.data(), edges[edge].cost);
          for (int pack = 0; pack < packs; ++pack) stored[pack] = costs[pack];
        }
      };
      if constexpr (kForward) {
        send(later);
      } else {
        send(earlier);
      }
    }
    return bound;
  }

  // Takes out a node's least cost, and leaves each chain's share of the rest, rounded down.
  template <int kPacks>
  static Energy share_out(Costs* total, std::size_t chains, kernels::LabelKernel<kPacks> kernel) {
    const Costs least = kernel.least(total);
    for (int pack = 0; pack < kernel.packs(); ++pack) {
      total[pack] -= least;
      if (chains == 2) {
        total[pack] = kernels::halved(total[pack]);
      } else if (chains > 2) {
        const float share = (1 - 0x1p-21F) / static_cast<float>(chains);
        total[pack] = (total[pack].cast<float>() * share).cast<kernels::Cost>();
      }
    }
    return least[0];
  }

  const IntegerMrf& mrf_;
  Budget& budget_;

  Budget::Reservation memory_;
  Buffer<Costs> messages_;
  Buffer<Costs> shares_;
  std::vector<Energy> bounds_;
};

}  // namespace summax::image
