// A pairwise graph's links in batches of one shape, with their tables packed for the lane kernels.
// Batches follow an order of the variables in which neighbours lie close, whatever the caller's
// numbering, so that a thread seldom needs another's messages.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <optional>
#include <unordered_map>
#include <vector>

#include "summax/base/parallel.hpp"
#include "summax/kernels/lanes.hpp"
#include "summax/messages/message_graph.hpp"
#include "summax/messages/traversal.hpp"
#include "summax/messages/truncated_linear.hpp"

namespace summax::messages {

class Batches {
 public:
  using Pack = kernels::Pack;
  using Members = std::array<LinkId, kernels::kLanes>;  // spare lanes repeat a link

  // Nothing if lanes would be wasted, or time runs out. Tables hold logs unless `as_weights`.
  static std::optional<Batches> pack(const MessageGraph& graph, const Traversal& walk,
                                     bool as_weights, Budget& budget) {
    if (graph.slots.size() != 2 * static_cast<std::size_t>(graph.link_count())) return {};
    Batches packed;
    packed.order_variables(graph, walk);
    if (!packed.group(graph, as_weights, budget)) return {};
    const double bytes = sizeof(Pack) * (packed.table_packs_ + 1.0 * packed.message_packs) +
                         160.0 * packed.list.size() + 8.0 * graph.unary.size();
    const bool wasteful = packed.table_packs_ * kernels::kLanes > 4 * graph.table_entries;
    if (wasteful || bytes > budget.memory_left() || packed.message_packs >> 29 != 0) return {};
    packed.memory_ = budget.reserve(bytes);
    if (!packed.fill_tables(graph, as_weights, budget)) return {};
    return packed;
  }

  // How many numbers stand for a belief or message over this many states.
  [[nodiscard]] int width(State count) const { return states == 2 ? 1 : count; }

  std::vector<Var> order;                  // of the variables that have links
  Buffer<std::uint32_t> belief_starts{0};  // by place in `order`
  Buffer<kernels::Batch> list;
  Buffer<Members> members;
  Buffer<Pack> tables;
  Buffer<Pack> appearances;
  Buffer<std::uint32_t> places;  // for each slot, where its message starts, in floats
  std::size_t message_packs = 0;
  int states = 0;          // of every linked variable, or 0 if they differ
  bool smoothing = false;  // each table is held as two entries
  double span = 0;         // of the widest table: infinite if one has a zero

 private:
  struct Open {
    Members links;
    int count = 0;
  };

  bool all_smoothing(const MessageGraph& graph, bool potts_only, Budget& budget) const {
    TruncatedLinearFitter fitter;
    for (LinkId link = 0; link < graph.link_count(); ++link) {
      const auto fit = fitter(graph.table(link).entries, graph.table(link).scale, states);
      if (!fit || fit->error > 2e-7 * fit->cap || (potts_only && fit->slope < fit->cap))
        return false;
      if (link % 1024 == 1023 && budget.expired()) return false;
    }
    return true;
  }

  void order_variables(const MessageGraph& graph, const Traversal& walk) {
    const Var count = graph.model.variable_count();
    const auto is_far = [&](Var distance) { return distance > count / 8; };
    const bool scattered = graph.count_edges(is_far) > graph.link_count() / 8;
    states = graph.model.states(graph.slots[0].variable);
    order.reserve(count);
    for (Var at = 0; at < count; ++at) {
      const Var variable = scattered ? walk.variables[at] : at;
      if (graph.slots_of[variable].empty()) continue;
      order.push_back(variable);
      if (graph.model.states(variable) != states) states = 0;
    }
    belief_of_.resize(count);
    belief_starts.reserve(order.size() + 1);
    for (const Var variable : order) {
      belief_of_[variable] = belief_starts.back();
      belief_starts.push_back(belief_starts.back() + width(graph.model.states(variable)));
    }
  }

  bool group(const MessageGraph& graph, bool as_weights, Budget& budget) {
    const Model& model = graph.model;
    const auto too_many = [&](Var variable) {
      return model.states(variable) > kernels::kMostLaneStates;
    };
    if (std::ranges::any_of(order, too_many)) return false;
    smoothing = states > 3 && all_smoothing(graph, as_weights, budget);
    list.reserve(graph.link_count() / kernels::kLanes + 1);
    members.reserve(list.capacity());
    places.resize(graph.slots.size());
    std::unordered_map<int, Open> by_shape;
    Open* open = &by_shape[0];
    for (const Var variable : order) {
      for (const SlotId slot : graph.slots_of[variable]) {
        if (slot % 65536 == 0 && budget.expired()) return false;
        if (slot % 2 != 0) continue;
        if (states == 0) {
          open = &by_shape[model.states(graph.slots[slot].variable) << 8 |
                           model.states(graph.slots[slot + 1].variable)];
        }
        open->links[open->count++] = static_cast<LinkId>(slot / 2);
        if (open->count == kernels::kLanes) close(graph, *open);
      }
    }
    for (auto& [shape, rest] : by_shape) {
      if (rest.count > 0) close(graph, rest);
    }
    return true;
  }

  void close(const MessageGraph& graph, Open& open) {
    std::fill(open.links.begin() + open.count, open.links.end(), open.links[0]);
    open.count = 0;
    kernels::Batch& batch = list.emplace_back();
    batch.messages = static_cast<std::uint32_t>(message_packs);
    for (int side = 0; side < 2; ++side) {
      for (int lane = 0; lane < kernels::kLanes; ++lane) {
        const SlotId slot = 2 * open.links[lane] + side;
        batch.beliefs[side][lane] = belief_of_[graph.slots[slot].variable];
        places[slot] = message_packs * kernels::kLanes + lane;
      }
      batch.states[side] = graph.model.states(graph.slots[2 * open.links[0] + side].variable);
      message_packs += width(batch.states[side]);
    }
    const auto same_table = [&](LinkId one, LinkId other) {
      return graph.links[one].table == graph.links[other].table &&
             graph.table(one).scale == graph.table(other).scale;
    };
    if (!members.empty() && std::ranges::equal(open.links, members.back(), same_table) &&
        batch.states == list[list.size() - 2].states) {
      batch.table = list[list.size() - 2].table;
    } else {
      batch.table = table_packs_;
      table_packs_ += smoothing ? 2 : batch.states[0] * batch.states[1];
    }
    members.push_back(open.links);
    if (graph.appearances.empty()) return;
    appearances.push_back(Pack::NullaryExpr(
        [&](Eigen::Index lane) { return static_cast<float>(graph.appearance(open.links[lane])); }));
  }

  bool fill_tables(const MessageGraph& graph, bool as_weights, Budget& budget) {
    tables.resize(table_packs_);
    const std::size_t chunk = 1 + 16384 * list.size() / table_packs_;
    std::atomic<bool> refused{false};
    const auto spans = map_chunks(budget, list.size(), chunk, [&](auto begin, auto end) {
      double own = 0;
      for (std::size_t index = begin; index < end && !refused; ++index) {
        if (index > 0 && list[index].table == list[index - 1].table) continue;
        const std::size_t size = smoothing ? 2 : graph.links[members[index][0]].size;
        const std::span out(&tables[list[index].table], size);
        own = std::max(own, smoothing ? fill_smoothing(graph, members[index], out)
                                      : fill_table(graph, members[index], out));
        if (!as_weights) continue;
        for (Pack& each : out) each = kernels::bounded_exp(each.max(kernels::kFaintestEntry));
      }
      if (budget.expired()) refused = true;
      return own;
    });
    span = kernels::largest(spans);
    return !refused;
  }

  // These two return the widest span among a batch's tables, which is infinite if one has a zero.
  double fill_smoothing(const MessageGraph& graph, const Members& links,
                        std::span<Pack> out) const {
    for (int lane = 0; lane < kernels::kLanes; ++lane) {
      const kernels::ScaledTable table = graph.table(links[lane]);
      out[0][lane] = kernels::narrowed(table[1] - table[0]);
      out[1][lane] = kernels::narrowed(table[states - 1] - table[0]);
    }
    return -out[1].minCoeff();
  }
  SUMMAX_KERNEL static double fill_table(const MessageGraph& graph, const Members& links,
                                         std::span<Pack> out) {
    using Wide = Eigen::Array<double, kernels::kLanes, 1>;
    const std::size_t size = out.size();
    std::array<const double*, kernels::kLanes> sources;
    Wide scale;
    for (int lane = 0; lane < kernels::kLanes; ++lane) {
      sources[lane] = graph.links[links[lane]].table;
      scale[lane] = graph.table(links[lane]).scale;
    }
    const auto entry = [&](std::size_t at) {
      return kernels::assemble<double>([&](int lane) { return sources[lane][at]; });
    };
    Wide low = entry(0);
    Wide high = low;
    for (std::size_t at = 1; at < size; ++at) {
      const Wide entries = entry(at);
      low = low.min(entries);
      high = high.max(entries);
    }
    if (low.minCoeff() == kForbidden) {
      for (int lane = 0; lane < kernels::kLanes; ++lane)
        fill_lane(graph.table(links[lane]), lane, out);
      return kInfinity;
    }
    const Wide top = (low * scale).max(high * scale);
    for (std::size_t at = 0; at < size; ++at)
      out[at] = (entry(at) * scale - top).max(kernels::kRuledOut).cast<float>();
    return ((high - low) * scale.abs()).maxCoeff();
  }

  static void fill_lane(const kernels::ScaledTable& table, int lane, std::span<Pack> out) {
    double top = std::numeric_limits<double>::lowest();
    for (std::size_t at = 0; at < out.size(); ++at) top = std::max(top, table[at]);
    for (std::size_t at = 0; at < out.size(); ++at) {
      out[at][lane] = kernels::narrowed(table[at] - top);
    }
  }

  Buffer<std::uint32_t> belief_of_;  // belief_starts, by variable
  std::size_t table_packs_ = 0;
  Budget::Reservation memory_;
};

}  // namespace summax::messages
