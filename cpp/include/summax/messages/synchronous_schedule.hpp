// The fast path: every message of a pairwise model recomputed at once from the last beliefs, in
// floats, on all threads. It takes its messages from the general state and hands them back.
#pragma once

#include <algorithm>
#include <array>
#include <mutex>
#include <optional>

#include "summax/messages/batches.hpp"
#include "summax/messages/state.hpp"

namespace summax::messages {

class SynchronousSchedule {
 public:
  // Nothing unless the model suits. `unit` is the size of a score that matters.
  static std::optional<SynchronousSchedule> make(MessageState& state, const Traversal& walk,
                                                 const Senders& senders, double unit,
                                                 Budget& budget) {
    if (unit < 1e-20) return {};
    auto batches = Batches::pack(state.graph, walk, senders.any_sum, budget);
    if (!batches) return {};
    return SynchronousSchedule(state, std::move(*batches), senders, unit, budget);
  }

  // A change of messages that rounding alone could cause is well below this.
  [[nodiscard]] double noise() const { return 2e-5 * std::min(batches_.span, 100 * unit_); }
  [[nodiscard]] bool has_zeros() const { return batches_.span == kInfinity; }
  // False once a sweep has gone beyond what floats hold. Its messages are then of no use.
  [[nodiscard]] bool reliable() const { return faintest_ >= safe_; }

  void load() {
    for_each_message([&](float* stored, const double* message, int count, double share) {
      if (batches_.states == 2) {
        *stored = static_cast<float>(share * (message[1] - message[0]));
        return;
      }
      for (int at = 0; at < count; ++at)
        stored[at * kLanes] = static_cast<float>(share * message[at]);
    });
    gather_all();
  }
  void store() {
    for_each_message([&](const float* stored, double* message, int count, double share) {
      if (batches_.states == 2) {
        message[0] = std::min(-*stored / share, 0.0);
        message[1] = std::min(*stored / share, 0.0);
        return;
      }
      for (int at = 0; at < count; ++at) message[at] = stored[at * kLanes] / share;
    });
    state_->gather_beliefs(*budget_);
  }

  // Updates every message, and returns the largest excess: infinity if time ran out.
  double sweep(const Senders& senders, Step step) {
    using kernels::Operator;
    const Operator reduction = !senders.any_max  ? Operator::sum
                               : senders.any_sum ? Operator::mixed
                                                 : Operator::max;
    const kernels::LaneKernel kernel = kernels::lane_kernel(reduction, batches_.states);
    const kernels::LaneData data{
        batches_.tables.data(),
        messages_.data(),
        beliefs_.data(),
        batches_.appearances.empty() ? nullptr : batches_.appearances.data(),
        static_cast<float>(step.damping),
        static_cast<float>(step.tolerance),
        senders.best_states_only,
        safe_ > kForbidden,
        batches_.smoothing};
    const std::size_t stride =
        1 + kEntriesBetweenLooks * batches_.list.size() / graph().table_entries;
    double excess = 0;
    faintest_ = 1;
    std::mutex totals;
    parallel_slices(
        *budget_, threads(), batches_.list.size(), [&](std::size_t begin, std::size_t end) {
          double own_excess = 0;
          float faintest = 1;
          for (std::size_t at = begin; at < end; at += stride) {
            if (at > begin && budget_->expired()) {
              own_excess = kInfinity;
              break;
            }
            const auto report = kernel(batches_.list.data(), at, std::min(end, at + stride), data);
            own_excess = std::max<double>(own_excess, report.excess);
            faintest = std::min(faintest, report.faintest);
          }
          const std::scoped_lock lock(totals);
          excess = std::max(excess, own_excess);
          faintest_ = std::min<double>(faintest_, faintest);
        });
    gather_all();
    return excess;
  }

  // What one sweep reads or writes.
  [[nodiscard]] std::size_t bytes() const {
    return sizeof(Pack) * (batches_.tables.size() + messages_.size()) + places_.bytes() +
           sizeof(kernels::Batch) * batches_.list.size() + 2 * sizeof(float) * beliefs_.size();
  }

 private:
  using Pack = kernels::Pack;
  static constexpr int kLanes = kernels::kLanes;
  static constexpr std::size_t kEntriesBetweenLooks = std::size_t{1} << 22;

  SynchronousSchedule(MessageState& state, Batches batches, const Senders& senders, double unit,
                      Budget& budget)
      : state_(&state), budget_(&budget), unit_(unit), batches_(std::move(batches)) {
    const Model& model = graph().model;

    messages_.resize(batches_.message_packs);
    unary_.resize(batches_.belief_starts.back());
    beliefs_.resize(unary_.size());
    using kernels::narrowed;
    float* own = unary_.data();
    for (const Var variable : batches_.order) {
      for (const SlotId slot : graph().slots_of[variable]) places_.push(batches_.places[slot]);
      places_.close();
      const auto terms = model.row(graph().unary, variable);
      const double top = kernels::largest(terms);

      if (batches_.states == 2) {
        *own++ = narrowed(terms.back() - top) - narrowed(terms.front() - top);
      } else {
        for (const double term : terms) *own++ = narrowed(term - top);
      }
    }
    if (senders.any_max && senders.any_sum) mark_senders(senders);
    // Every result has a term within the span of its table, so narrow tables need no watching.
    const double deepest = senders.any_sum ? 33 : 1e4 * unit;
    if (batches_.span > deepest) safe_ = senders.any_sum ? kernels::kSafeResult : -deepest;
  }

  [[nodiscard]] const MessageGraph& graph() const { return state_->graph; }
  [[nodiscard]] int threads() const {
    const std::size_t useful = 1 + (graph().table_entries + 8 * graph().message_states) / 32768;
    return static_cast<int>(std::min<std::size_t>(budget_->threads(), useful));
  }

  void mark_senders(const Senders& senders) {
    for_each_batch([&](std::size_t index) {
      for (int side = 0; side < 2; ++side) {
        unsigned bits = 0;
        for (int lane = 0; lane < kLanes; ++lane) {
          const Slot& slot = graph().slots[2 * batches_.members[index][lane] + side];
          bits |= unsigned{senders.maximised[slot.variable]} << lane;
        }
        batches_.list[index].maximised[side] = bits;
      }
    });
  }

  void for_each_batch(auto visit) {
    const auto visit_all = [&](std::size_t at, std::size_t end) {
      for (; at < end; ++at) visit(at);
    };
    parallel_slices(*budget_, threads(), batches_.list.size(), visit_all);
  }
  void for_each_message(auto visit) {
    for_each_batch([&](std::size_t index) {
      const kernels::Batch& batch = batches_.list[index];
      for (int lane = 0; lane < kLanes; ++lane) {
        const LinkId link = batches_.members[index][lane];
        float* stored = messages_[batch.messages].data() + lane;
        for (int side = 0; side < 2; ++side) {
          visit(stored, &state_->messages[graph().slots[2 * link + side].message],
                batch.states[side], graph().appearance(link));
          stored += kLanes * batches_.width(batch.states[side]);
        }
      }
    });
  }

  void gather_all() {
    parallel_slices(*budget_, threads(), batches_.order.size(), [&](Var begin, Var end) {
      batches_.states == 2 ? gather_odds(begin, end) : gather_states(begin, end);
    });
  }
  template <class Total>
  static Total add_up(Total total, const float* stored, std::span<const std::uint32_t> places) {
    const std::uint32_t* at = places.data();
    std::size_t left = places.size();
    for (; left >= 4; left -= 4, at += 4) {
      total += (stored[at[0]] + stored[at[1]]) + (stored[at[2]] + stored[at[3]]);
    }
    if (left > 0) total += stored[at[0]];
    if (left > 1) total += stored[at[1]];
    if (left > 2) total += stored[at[2]];
    return total;
  }
  void gather_odds(Var begin, Var end) {
    const float* stored = messages_[0].data();
    for (Var variable = begin; variable < end; ++variable) {
      beliefs_[variable] = add_up(unary_[variable], stored, places_[variable]);
    }
  }
  // Each belief's best entry is made 0, which mixed-product relies on. Doubles keep the precision
  // of a variable with thousands of neighbours.
  void gather_states(Var begin, Var end) {
    std::array<double, kernels::kMostLaneStates> totals;
    for (Var variable = begin; variable < end; ++variable) {
      const auto places = places_[variable];
      const std::size_t first = batches_.belief_starts[variable];
      const auto states = static_cast<State>(batches_.belief_starts[variable + 1] - first);
      double top = kForbidden;
      for (State state = 0; state < states; ++state) {
        const float* stored = messages_[0].data() + kLanes * state;
        totals[state] = add_up<double>(unary_[first + state], stored, places);
        top = std::max(top, totals[state]);
      }
      for (State state = 0; state < states; ++state) {
        beliefs_[first + state] = static_cast<float>(totals[state] - top);
      }
    }
  }

  MessageState* state_;
  Budget* budget_;
  double unit_;
  double safe_ = kForbidden;
  double faintest_ = 1;
  Batches batches_;
  Lists<std::uint32_t> places_;  // by place in the batches' order: where messages start, in floats
  Buffer<Pack> messages_;
  Buffer<float> unary_;
  Buffer<float> beliefs_;
};

}  // namespace summax::messages
