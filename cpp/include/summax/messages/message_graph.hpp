// A model as messages see it: a constant, a unary term for each state, and links, which are the
// factors over two or more variables. One-state variables are in no link.
#pragma once

#include <cstdint>
#include <ranges>
#include <span>
#include <vector>

#include "summax/base/lists.hpp"
#include "summax/base/pacer.hpp"
#include "summax/kernels/factor.hpp"
#include "summax/model/scale.hpp"

namespace summax::messages {

using LinkId = std::int32_t;
using SlotId = std::uint32_t;

// One variable's place in one link, and so one message.
struct Slot {
  Var variable;
  LinkId link;
  std::uint32_t message;  // where its states start among those of all messages
};

struct Link {
  const double* table;
  double weight;
  std::uint32_t size;
  SlotId first_slot;
};

class MessageGraph {
 public:
  // If it `may_stop`, the deadline ends a large model's set-up with LimitReached.
  MessageGraph(const Model& source, Budget& budget, bool may_stop = false) : model(source) {
    std::size_t slot_count = 0;
    std::size_t link_count = 0;
    for (FactorId id = 0; id < model.factor_count(); ++id) {
      const std::size_t arity = model.scope(id).size();
      slot_count += arity > 1 ? arity : 0;
      link_count += arity > 1 ? 1 : 0;
    }
    memory_ = budget.reserve(8.0 * model.total_states() + 32.0 * link_count + 16.0 * slot_count +
                             16.0 * model.variable_count());
    unary.assign(model.total_states(), 0);
    links.reserve(link_count + 1);
    slots.reserve(slot_count);
    Pacer pace = Pacer::patient(may_stop ? &budget : nullptr);
    for (FactorId id = 0; id < model.factor_count(); ++id) {
      pace();
      add(model.factor(id));
    }
    if (message_states >> 32 != 0) {
      throw LimitReached(Status::memory_limit, "the messages would have 2^32 entries or more");
    }
    links.push_back({nullptr, 0, 0, static_cast<SlotId>(slots.size())});
    slots_of = Lists<SlotId>::grouped(model.variable_count(), [&](auto emit) {
      for (SlotId slot = 0; slot < slots.size(); ++slot) emit(slots[slot].variable, slot);
    });
  }

  [[nodiscard]] LinkId link_count() const { return static_cast<LinkId>(links.size() - 1); }
  [[nodiscard]] std::span<const Slot> ends(LinkId link) const {
    return {slots.data() + links[link].first_slot, slots.data() + links[link + 1].first_slot};
  }
  [[nodiscard]] int axis(SlotId slot) const {
    return static_cast<int>(slot - links[slots[slot].link].first_slot);
  }
  // The probability that a spanning tree holds the link: 1 in plain belief propagation.
  [[nodiscard]] double appearance(LinkId link) const {
    return appearances.empty() ? 1 : appearances[link];
  }
  [[nodiscard]] kernels::ScaledTable table(LinkId link) const {
    const double weight = links[link].weight;
    return {{links[link].table, links[link].size},
            appearances.empty() ? weight : weight / appearances[link]};
  }
  // Where all links are edges: those for which `holds(distance)`, between their ends' numbers.
  [[nodiscard]] LinkId count_edges(auto holds) const {
    return std::ranges::count_if(std::views::iota(0, link_count()), [&](LinkId link) {
      return holds(std::abs(slots[2 * link].variable - slots[2 * link + 1].variable));
    });
  }
  [[nodiscard]] bool is_link(const Factor& factor) const {
    return std::ranges::count_if(factor.scope, [&](Var each) { return model.states(each) > 1; }) >
           1;
  }

  const Model& model;
  AccurateSum constant;
  Buffer<double> unary;
  Buffer<Link> links;  // in the order of their factors, and one more that ends the last's slots
  Buffer<Slot> slots;
  Lists<SlotId> slots_of;
  std::vector<double> appearances;
  std::size_t message_states = 0;
  std::size_t table_entries = 0;

 private:
  void add(const Factor& factor) {
    if (is_link(factor)) {
      const auto link = static_cast<LinkId>(links.size());
      links.push_back({factor.table.data(), factor.weight,
                       static_cast<std::uint32_t>(factor.size()),
                       static_cast<SlotId>(slots.size())});
      table_entries += factor.size();
      for (const Var variable : factor.scope) {
        if (model.states(variable) == 1) continue;
        slots.push_back({variable, link, static_cast<std::uint32_t>(message_states)});
        message_states += model.states(variable);
      }
      return;
    }
    // Taking out each table's best entry keeps a large offset from swamping other tables.
    const double top = best_entry(factor);
    constant += top;
    for (const Var variable : factor.scope) {
      if (model.states(variable) == 1 || top == kForbidden) continue;
      double* term = &unary[model.first_state(variable)];
      for (std::size_t state = 0; state < factor.size(); ++state)
        term[state] += factor[state] - top;
    }
  }

  Budget::Reservation memory_;
};

}  // namespace summax::messages
