// A model of Potts and truncated-linear edges, as whole-number costs over nodes in tile order.
// Costs are rounded down, so every assignment has: score <= top - quantum x energy.
#pragma once

#include <atomic>
#include <bit>
#include <cmath>
#include <ranges>
#include <stdexcept>
#include <vector>

#include "summax/image/tiles.hpp"
#include "summax/kernels/distance.hpp"
#include "summax/messages/truncated_linear.hpp"

namespace summax::image {

using Node = Var;  // a position in the order of the tiles
using Energy = std::int64_t;
using Labelling = std::vector<State>;  // by node

class IntegerMrf {
 public:
  struct Edge {
    Node earlier;
    Node later;
    kernels::TruncatedLinear cost;
  };

  IntegerMrf(const messages::MessageGraph& graph, Budget& budget)
      : tiles(graph), top_(graph.constant) {
    labels = graph.model.states(tiles.order.at(0));
    packs = (labels + kernels::kLanes - 1) / kernels::kLanes;
    memory_ = budget.reserve((sizeof(kernels::Costs) * packs + 48.0) * size() +
                             52.0 * graph.link_count());
    budget.check();
    add_edges(graph, fit_links(graph, budget));
    budget.check();
    add_unary(graph, budget);
  }

  [[nodiscard]] Node size() const { return static_cast<Node>(tiles.order.size()); }
  [[nodiscard]] auto later_edges(Node node) const {
    return std::views::iota(first_later_[node], first_later_[node + 1]);
  }
  [[nodiscard]] std::span<const std::uint32_t> earlier_edges(Node node) const {
    return earlier_[node];
  }
  [[nodiscard]] const kernels::Costs* unary(Node node) const {
    return &unary_[std::size_t{1} * node * packs];
  }
  [[nodiscard]] kernels::Cost unary(Node node, State label) const {
    return unary(node)[label / kernels::kLanes][label % kernels::kLanes];
  }

  [[nodiscard]] kernels::Cost largest_cap(Node node) const {
    kernels::Cost cap = 0;
    for (const auto edge : earlier_edges(node)) cap = std::max(cap, edges[edge].cost.cap);
    for (const auto edge : later_edges(node)) cap = std::max(cap, edges[edge].cost.cap);
    return cap;
  }
  [[nodiscard]] Energy energy(const Labelling& labelling) const {
    Energy total = 0;
    for (Node node = 0; node < size(); ++node) total += unary(node, labelling[node]);
    for (const Edge& edge : edges)
      total += edge.cost(labelling[edge.earlier], labelling[edge.later]);
    return total;
  }
  // The bound on scores that follows from a bound on energies.
  [[nodiscard]] Bound score_bound(Energy least) const {
    const double lost = quantum_ * static_cast<double>(least);
    return Bound::above(top_.value() - lost, 8 * kEpsilon * (lost + magnitude_));
  }
  // If no cost was rounded, every energy is a multiple of this. Otherwise it is 0.
  [[nodiscard]] Energy granule() const {
    return rounded_ ? 0 : Energy{1} << std::countr_zero(bits_ | kernels::kMostCost);
  }
  [[nodiscard]] bool impossible() const { return top_.is_forbidden(); }

  Tiles tiles;
  State labels = 0;
  int packs = 0;       // spare labels cost too much to be chosen
  Buffer<Edge> edges;  // in the order of their earlier nodes

 private:
  // Also picks the quantum: a power of two, so that whole costs stay exact.
  std::vector<messages::TruncatedLinearFit> fit_links(const messages::MessageGraph& graph,
                                                      Budget& budget) {
    std::vector<messages::TruncatedLinearFit> fits(graph.link_count());
    checked_chunks(budget, fits.size(), 1 + (1 << 20) / labels / labels, [&](auto begin, auto end) {
      messages::TruncatedLinearFitter fitter;
      for (auto link = begin; link < end; ++link) {
        const kernels::ScaledTable table = graph.table(link);
        const auto fit = fitter(table.entries, table.scale, labels);
        if (!fit) throw std::invalid_argument("a table is neither Potts nor truncated-linear");
        fits[link] = *fit;
      }
    });
    double most = 0;
    for (const Var variable : tiles.order) {
      const auto cap = [&](messages::SlotId slot) { return fits[slot / 2].cap; };
      most = std::max(most, sum_over(graph.slots_of[variable], cap));
    }
    quantum_ = std::ldexp(2.0 / kernels::kMostCaps, std::ilogb(std::max(most, 1e-250)));
    return fits;
  }

  void add_edges(const messages::MessageGraph& graph,
                 const std::vector<messages::TruncatedLinearFit>& fits) {
    std::vector<Node> node_of(graph.model.variable_count());
    for (Node node = 0; node < size(); ++node) node_of[tiles.order[node]] = node;
    const auto whole = [&](double cost) {
      const auto count = static_cast<kernels::Cost>(cost / quantum_);
      rounded_ = rounded_ || count * quantum_ != cost;
      bits_ |= count;
      return count;
    };
    edges.reserve(fits.size());
    first_later_.reserve(size() + 1);
    for (Node node = 0; node < size(); ++node) {
      for (const messages::SlotId slot : graph.slots_of[tiles.order[node]]) {
        const Node other = node_of[graph.slots[slot ^ 1].variable];
        if (other < node) continue;
        const messages::TruncatedLinearFit& fit = fits[slot / 2];
        edges.push_back({node, other, {whole(fit.slope), whole(fit.cap)}});
        top_ += fit.top;
        magnitude_ += std::abs(fit.top);
        rounded_ = rounded_ || fit.error != 0;
      }
      first_later_.push_back(static_cast<std::uint32_t>(edges.size()));
    }
    earlier_ = Lists<std::uint32_t>::grouped(size(), [&](auto emit) {
      for (std::uint32_t edge = 0; edge < edges.size(); ++edge) emit(edges[edge].later, edge);
    });
  }

  // A label that costs more than all its node's caps is never the best, so cutting its cost down
  // to kMostCost changes nothing, even if it is forbidden.
  void add_unary(const messages::MessageGraph& graph, Budget& budget) {
    unary_.resize(std::size_t{1} * size() * packs);
    std::vector<double> tops(size());
    std::atomic<std::uint32_t> bits{bits_};
    std::atomic<bool> rounded{rounded_};
    checked_chunks(budget, size(), 4096, [&](Node begin, Node end) {
      const double scale = 1 / quantum_;
      const State count = labels;
      std::uint32_t own_bits = 0;
      std::uint64_t remainders = 0;
      for (Node node = begin; node < end; ++node) {
        const double* terms = &graph.unary[graph.model.first_state(tiles.order[node])];
        const double top = tops[node] = kernels::largest({terms, terms + count});
        if (top == kForbidden) continue;
        kernels::Cost* costs = unary_[std::size_t{1} * node * packs].data();
        std::fill(costs + count, costs + packs * kernels::kLanes, kernels::kMostCost);
        for (State label = 0; label < count; ++label) {
          const double cost = std::min<double>((top - terms[label]) * scale, kernels::kMostCost);
          own_bits |= costs[label] = static_cast<kernels::Cost>(cost);
          remainders |= std::bit_cast<std::uint64_t>(cost - costs[label]);
        }
      }
      bits |= own_bits;
      if (remainders != 0) rounded = true;
    });
    bits_ = bits;
    rounded_ = rounded;
    magnitude_ += std::abs(graph.constant.value());
    for (const double top : tops) {
      top_ += top;
      magnitude_ += std::abs(top);
    }
  }

  Budget::Reservation memory_;
  AccurateSum top_;
  double magnitude_ = 0;  // of the terms of top_
  double quantum_ = 1;
  std::uint32_t bits_ = 0;  // those set in any cost
  bool rounded_ = false;
  Buffer<kernels::Costs> unary_;
  Buffer<std::uint32_t> first_later_{0};
  Lists<std::uint32_t> earlier_;
};

}  // namespace summax::image
