// From beliefs to one consistent assignment. Variables are fixed in turn, each given those before
// it, so ties are broken alike everywhere; hard zeros are propagated, with some backtracking.
#pragma once

#include <algorithm>
#include <numeric>
#include <optional>
#include <vector>

#include "summax/messages/state.hpp"
#include "summax/messages/traversal.hpp"
#include "summax/model/domains.hpp"

namespace summax::messages {

enum class Decoding : std::uint8_t { found, gave_up, impossible };

// An order in which each variable but its component's first has a neighbour before it. The model's
// own is kindest to the cache, if it will do.
inline std::vector<Var> decoding_order(const MessageGraph& graph, const Traversal& walk) {
  std::vector<Var> order = walk.variables;
  if (walk.forest) return order;
  std::vector<std::uint8_t> leads(order.size(), 1);
  for (LinkId link = 0; link < graph.link_count(); ++link) {
    const Var first = std::ranges::min(graph.ends(link), {}, &Slot::variable).variable;
    for (const Slot& end : graph.ends(link)) leads[end.variable] &= end.variable == first ? 1 : 0;
  }
  if (std::ranges::count(leads, 1) == std::ssize(walk.roots))
    std::iota(order.begin(), order.end(), 0);
  return order;
}

class Decoder {
 public:
  Decoder(const MessageState& state, const Senders& senders, Assignment& assignment)
      : state_(state), graph_(state.graph), assignment_(assignment), ties_only_(senders.any_sum) {
    assignment_.assign(graph_.model.variable_count(), kNoState);
  }

  // Takes no account of zeros that lie ahead. On a forest, max-product's beliefs have done that.
  void fix_in_turn(std::span<const Var> order, Budget& budget) {
    for (std::size_t at = 0; at < order.size(); ++at) {
      // Out of time, the rest of a large model goes the quickest way.
      if (at % 16384 == 16383 && budget.expired()) ties_only_ = hurried_ = true;
      if (assignment_[order[at]] == kNoState) assignment_[order[at]] = choose(order[at]);
    }
  }

  [[nodiscard]] bool hurried() const { return hurried_; }

  // Depth-first search under arc consistency. A variable that met a contradiction goes next until
  // it is fixed, which leads straight back to the choice at fault.
  Decoding search(std::span<const Var> order, Budget& budget) try {
    Domains& domains = domains_.emplace(graph_.model, budget, kGraceEntries);
    if (!domains.propagate()) return Decoding::impossible;
    std::vector<std::size_t> places;  // in the order, at each decision
    std::size_t patience = kPatience;
    Var culprit = kNoVar;
    for (std::size_t place = 0;;) {
      while (place < order.size() && assignment_[order[place]] != kNoState) ++place;
      if (place == order.size()) return Decoding::found;
      const Var variable = culprit == kNoVar ? order[place] : culprit;
      places.push_back(place);
      assignment_[variable] = choose(variable);
      domains.decide(variable, assignment_[variable]);
      bool consistent = domains.propagate();
      culprit = consistent ? kNoVar : variable;
      for (; !consistent; places.pop_back()) {
        if (places.empty()) return Decoding::impossible;
        if (--patience == 0) return Decoding::gave_up;
        place = places.back();
        assignment_[domains.refute()] = kNoState;
        consistent = domains.propagate();
      }
    }
  } catch (const LimitReached&) {
    return Decoding::gave_up;
  }

 private:
  static constexpr std::size_t kPatience = 20000;  // choices taken back
  static constexpr std::size_t kGraceEntries = std::size_t{1} << 22;

  State choose(Var variable) {
    return graph_.model.states(variable) == 2 ? choose_among<2>(variable)
                                              : choose_among<0>(variable);
  }

  // Where anything is summed, the published rules take the best belief; the variables fixed so far
  // then only break ties. `kStates` is the variable's number of states, or 0 for any.
  template <State kStates>
  State choose_among(Var variable) {
    const State states = kStates > 0 ? kStates : graph_.model.states(variable);
    const std::size_t first = graph_.model.first_state(variable);
    std::array<double, kStates> fixed_room;
    if (kStates == 0) scores_.resize(states);
    double* scores = kStates > 0 ? fixed_room.data() : scores_.data();
    const auto best_state = [&] {
      State best = 0;
      for (State state = 1; state < states; ++state)
        best = scores[state] > scores[best] ? state : best;
      return best;
    };
    for (State state = 0; state < states; ++state) {
      // An allowed state always beats one that is not, even if its belief is forbidden.
      const bool allowed = !domains_ || domains_->has(variable, state);
      scores[state] =
          allowed ? std::max(state_.beliefs[first + state], -kMaxMagnitude) : kForbidden;
    }
    const State believed = best_state();
    const double tied =
        ties_only_ ? scores[believed] - 1e-12 * (1 + std::abs(scores[believed])) : -kMaxMagnitude;
    int candidates = 0;
    for (State state = 0; state < states; ++state) candidates += scores[state] >= tied ? 1 : 0;
    if (candidates <= 1) return believed;
    for (State state = 0; state < states; ++state) {
      scores[state] = scores[state] >= tied ? graph_.unary[first + state] : kForbidden;
    }
    for (const SlotId slot : graph_.slots_of[variable]) {
      const auto [message, stride] = conditioned_message(slot, states);
      for (State state = 0; state < states; ++state) scores[state] += message[state * stride];
    }
    const State best = best_state();
    return scores[best] == kForbidden ? believed : best;
  }

  // The message at a slot given the fixed variables, times its appearance, and its stride.
  [[gnu::always_inline]] std::pair<kernels::ScaledTable, std::size_t> conditioned_message(
      SlotId id, std::size_t states) {
    const Slot& slot = graph_.slots[id];
    const auto ends = graph_.ends(slot.link);
    const double* message = &state_.messages[slot.message];
    if (ends.size() == 2) {
      const bool second = &slot != ends.data();
      const Var other = ends[second ? 0 : 1].variable;
      if (assignment_[other] != kNoState) {
        const Link& link = graph_.links[slot.link];
        const auto slice =
            std::span(link.table, link.size).subspan(assignment_[other] * (second ? states : 1));
        return {{slice, link.weight},
                static_cast<std::size_t>(second ? 1 : graph_.model.states(other))};
      }
    } else if (std::ranges::any_of(
                   ends, [&](const Slot& end) { return assignment_[end.variable] != kNoState; })) {
      message = partly_conditioned(id);
    }
    return {{{message, states}, graph_.appearance(slot.link)}, 1};
  }

  const double* partly_conditioned(SlotId id) {
    const auto ends = graph_.ends(graph_.slots[id].link);
    state_.load(kernel_, graph_.slots[id].link, state_.beliefs);
    for (int axis = 0; axis < std::ssize(ends); ++axis) {
      if (assignment_[ends[axis].variable] == kNoState) continue;
      const auto cavity = kernel_.edit_axis(axis);
      std::ranges::fill(cavity, kForbidden);
      cavity[assignment_[ends[axis].variable]] = 0;
    }
    return kernel_.reduce(graph_.axis(id), kernel_.kAllAxes).data();
  }

  const MessageState& state_;
  const MessageGraph& graph_;

  Assignment& assignment_;
  bool ties_only_;
  bool hurried_ = false;
  std::optional<Domains> domains_;
  kernels::FactorKernel kernel_;
  std::vector<double> scores_;
};

}  // namespace summax::messages
