// The states that hard zeros still allow, kept arc consistent as variables are fixed.
// Every change goes on a trail, so that a choice can be taken back.
// Domains does the same on a Model; working on links makes a decoding up to a tenth faster.
#pragma once

#include <algorithm>
#include <vector>

#include "summax/messages/message_graph.hpp"

namespace summax::messages {

class LinkDomains {
 public:
  // Out of time it stops propagating, which only leaves more states allowed.
  LinkDomains(const MessageGraph& graph, Budget& budget)
      : graph_(graph),
        budget_(budget),
        allowed_(graph.unary.size()),
        role_(graph.link_count(), Role::soft) {
    std::ranges::transform(graph.unary, allowed_.begin(),
                           [](double term) { return term > kForbidden; });
    for (LinkId link = 0; link < graph.link_count(); ++link) {
      const bool repeated = link > 0 && graph.links[link].table == graph.links[link - 1].table;
      if (repeated ? role_[link - 1] != Role::soft : has_zero(graph.table(link).entries)) {
        role_[link] = Role::queued;
        queue_.push_back(link);
      }
    }
  }

  static bool has_zero(std::span<const double> table) {
    return kernels::ConstRow(table.data(), std::ssize(table)).minCoeff() == kForbidden;
  }

  [[nodiscard]] bool allows(Var variable, State state) const {
    return allowed_[graph_.model.first_state(variable) + state] != 0;
  }
  [[nodiscard]] std::span<const std::uint32_t> dropped() const { return trail_; }
  [[nodiscard]] std::size_t mark() const { return trail_.size(); }
  void undo(std::size_t mark) {
    for (; trail_.size() > mark; trail_.pop_back()) allowed_[trail_.back()] = 1;
  }
  [[nodiscard]] bool out_of_time() const { return out_of_time_; }

  // These three return false on a contradiction.
  bool fix(Var variable, State state) {
    for (State other = 0; other < graph_.model.states(variable); ++other) {
      if (other != state && allows(variable, other)) drop(variable, other);
    }
    return propagate();
  }
  bool exclude(Var variable, State state) {
    drop(variable, state);
    const auto first = allowed_.begin() + graph_.model.first_state(variable);
    return propagate() && std::count(first, first + graph_.model.states(variable), 1) > 0;
  }
  bool propagate() {
    bool consistent = true;
    // Revising a link adds to the queue.
    for (std::size_t next = 0; next < queue_.size(); ++next) {  // NOLINT(modernize-loop-convert)
      consistent = consistent && (out_of_time_ || revise(queue_[next]));
      role_[queue_[next]] = Role::hard;
    }
    queue_.clear();
    return consistent;
  }

 private:
  static constexpr std::size_t kGraceEntries = std::size_t{1} << 22;  // read whatever the time
  enum class Role : std::uint8_t { soft, hard, queued };

  void drop(Var variable, State state) {
    trail_.push_back(graph_.model.first_state(variable) + state);
    allowed_[trail_.back()] = 0;
    for (const SlotId slot : graph_.slots_of[variable]) {
      const LinkId link = graph_.slots[slot].link;
      if (role_[link] != Role::hard) continue;
      role_[link] = Role::queued;
      queue_.push_back(link);
    }
  }

  bool revise(LinkId link) {
    const auto ends = graph_.ends(link);
    const Slot& last = ends.back();
    supported_.assign(last.message + graph_.model.states(last.variable) - ends[0].message, 0);
    if (!find_support(ends, graph_.table(link).entries, supported_.data())) return false;
    for (const Slot& end : ends) {
      for (State state = 0; state < graph_.model.states(end.variable); ++state) {
        const bool supported = supported_[end.message - ends[0].message + state] != 0;
        if (!supported && allows(end.variable, state)) drop(end.variable, state);
      }
    }
    return true;
  }

  // Marks the states of each allowed, possible entry of `table`. False if there is none.
  bool find_support(std::span<const Slot> ends, std::span<const double> table,
                    std::uint8_t* marks) {
    const State states = graph_.model.states(ends[0].variable);
    const std::size_t stride = table.size() / states;
    if (pace_.is_due(states)) out_of_time_ = budget_.expired();
    bool any = false;
    for (State state = 0; state < states; ++state) {
      if (!allows(ends[0].variable, state)) continue;
      if (ends.size() == 1 ? table[state] != kForbidden
                           : find_support(ends.subspan(1), table.subspan(state * stride, stride),
                                          marks + states)) {
        marks[state] = 1;
        any = true;
      }
    }
    return any;
  }

  const MessageGraph& graph_;
  Budget& budget_;
  std::vector<std::uint8_t> allowed_;
  std::vector<Role> role_;
  std::vector<LinkId> queue_;
  std::vector<std::uint32_t> trail_;
  std::vector<std::uint8_t> supported_;
  Pacer pace_{&budget_, kGraceEntries};
  bool out_of_time_ = false;
};

}  // namespace summax::messages
