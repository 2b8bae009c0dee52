// The tables of weighted mini-bucket elimination, and the two passes that update them.
// The parts of a split bucket carry shifts that sum to zero and weights that sum to the variable's,
// so a forward pass gives an upper bound whatever they are. Backward messages only steer them.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <span>
#include <vector>

#include "summax/eliminate/bucket_inputs.hpp"
#include "summax/eliminate/scaling.hpp"

namespace summax::eliminate {

class BucketPasses {
 public:
  BucketPasses(const Model& model, BucketPlan plan, std::span<const double> weights)
      : model_(&model), plan_(std::move(plan)), contractor_(model), parts_(plan_.size()) {
    // A plan may be far too large to run, and is then only asked for its cost.
    const auto whole = [](double count) {
      return static_cast<std::size_t>(std::min(count, 0x1p62));
    };
    const auto take = [&](double& used, double more) {
      return whole(std::exchange(used, used + more));
    };
    double message_entries = 0;
    for (const Var variable : plan_.order()) {
      const auto ids = plan_.parts(variable);
      const double shared = ids.size() > 1 ? entry_count(model, find_shared(variable)) : 0;
      for (const MessageId id : ids) {
        Tables& part = parts_[id];
        part.share = 1.0 / ids.size();
        part.total_weight = weights.empty() ? 0 : weights[variable];
        part.splits = ids.size() > 1 ? 1 : 0;
        weighted_entries_ = std::max<double>(weighted_entries_, room_for_weighted(id));
        for (const MessageId child : plan_.part(id).children) part.splits += parts_[child].splits;
        const double size = entry_count(model, plan_.part(id).separator());
        part.size = whole(size);
        part.message = take(message_entries, size);
        part.shift = take(shift_entries_, shared);
        if (part.splits == 0) continue;
        part.context = take(context_entries_, size);
        matching_entries_ = std::max(matching_entries_, size);
      }
      matching_entries_ = std::max(matching_entries_, shared * (ids.size() + 1));
    }
  }

  [[nodiscard]] const BucketPlan& plan() const { return plan_; }
  [[nodiscard]] double forward_bytes() const {
    return 8 * (plan_.cost().stored + shift_entries_ + matching_entries_ + weighted_entries_);
  }
  [[nodiscard]] double backward_bytes() const { return 8 * (context_entries_ + shift_entries_); }
  [[nodiscard]] std::span<const double> message(MessageId id) const {
    return {messages_.data() + parts_[id].message, parts_[id].size};
  }

  void allocate() {
    messages_.resize(static_cast<std::size_t>(plan_.cost().stored));
    shifts_.resize(static_cast<std::size_t>(shift_entries_));
    contexts_.clear();
    fresh_ = true;
  }

  // Shifts move by `step` of the way to agreement.
  double forward(double step, Budget& budget) {
    budget.spend(plan_.cost().work);
    AccurateSum total;
    for (const FactorId id : plan_.constants()) total += model_->factor(id)[0];
    for (const Var variable : plan_.order()) {
      const auto ids = plan_.parts(variable);
      if (ids.size() > 1) find_shared(variable);
      if (ids.size() > 1 && step > 0) match_moments(variable, step, budget);
      for (const MessageId id : ids) {
        double* message = &messages_[parts_[id].message];
        if (fresh_ || parts_[id].splits > 0) {
          gather_inputs(id, ids.size() > 1, false);
          project(id, plan_.part(id).separator(), message, budget);
        }
        if (plan_.part(id).separator().empty()) total += *message;
      }
    }
    fresh_ = false;
    return total.value();
  }

  // Tells each part that leads to a split bucket what the rest of its tree believes.
  void backward(double step, Budget& budget) {
    grow_with_zeros(contexts_, static_cast<std::size_t>(context_entries_), budget);
    for (const Var variable : plan_.order() | std::views::reverse) {
      const auto ids = plan_.parts(variable);
      if (ids.size() > 1) find_shared(variable);
      for (const MessageId id : ids) {
        if (parts_[id].splits == 0) continue;
        gather_inputs(id, ids.size() > 1, true);
        for (const MessageId child : plan_.part(id).children) {
          if (parts_[child].splits > 0) send_context(id, child, budget);
        }
      }
      if (ids.size() > 1 && weight(ids.front()) > 0) balance_weights(variable, step, budget);
    }
  }

  // What a forward pass with a step of 0 needs to give the same messages again.
  void save() {
    saved_shifts_ = shifts_;
    for (Tables& part : parts_) part.saved_share = part.share;
  }
  void restore() {
    shifts_.swap(saved_shifts_);
    for (Tables& part : parts_) part.share = part.saved_share;
  }

 private:
  static constexpr double kWeightRate = 2;
  // A part of almost no weight has beliefs too sharp to steer by.
  static constexpr double kMinShare = 0.01;
  static constexpr double kMaxSharpness = 64;

  struct Tables {
    std::size_t size = 0;  // of its message and its context
    std::size_t message = 0;
    std::size_t shift = 0;
    std::size_t context = 0;
    double total_weight = 0;
    double share = 1;  // of the variable's weight, or of its belief if that weight is 0
    double saved_share = 1;
    std::int32_t splits = 0;  // parts of split buckets, among it and its descendants
  };

  [[nodiscard]] double weight(MessageId id) const {
    return parts_[id].share * parts_[id].total_weight;
  }

  Scope find_shared(Var variable) {
    const auto ids = plan_.parts(variable);
    shared_.assign(plan_.part(ids.front()).scope.begin(), plan_.part(ids.front()).scope.end());
    for (const MessageId id : ids) {
      std::erase_if(
          shared_, [&](Var other) { return std::ranges::count(plan_.part(id).scope, other) == 0; });
    }
    return shared_;
  }

  // Weighted tables are written out before use.
  [[nodiscard]] std::size_t room_for_weighted(MessageId id) const {
    std::size_t room = 0;
    if (!model_->has_weights()) return room;
    for (const FactorId own : plan_.part(id).factors) {
      const Factor factor = model_->factor(own);
      room += factor.weight == 1 ? 0 : factor.size();
    }
    return room;
  }

  void gather_inputs(MessageId id, bool with_shift, bool with_context) {
    inputs_.reset(room_for_weighted(id));
    inputs_.add_messages(plan_, id, [&](MessageId child) { return message(child); });
    for (const FactorId own : plan_.part(id).factors) {
      const Factor factor = model_->factor(own);
      factor.weight == 1 ? inputs_.add(factor.scope, factor.table.data())
                         : void(inputs_.add_copy(factor));
    }
    if (with_shift) inputs_.add(shared_, &shifts_[parts_[id].shift]);
    if (with_context && !contexts_.empty())
      inputs_.add(plan_.part(id).separator(), &contexts_[parts_[id].context]);
  }

  void project(MessageId id, Scope kept, double* result, Budget& budget) {
    const Scope joint = plan_.part(id).scope;
    contractor_.contract_logs(weight(id), joint.subspan(model_->states(joint[0]) == 1 ? 1 : 0),
                              inputs_.views(), kept, result, budget);
  }

  // Moves the shifts towards giving all parts one belief about the variables that they share.
  void match_moments(Var variable, double step, Budget& budget) {
    const auto ids = plan_.parts(variable);
    const std::size_t size = model_->table_size(shared_);
    scratch_.resize((ids.size() + 1) * size);
    const auto belief = [&](MessageId id) { return &scratch_[(id - ids.front() + 1) * size]; };
    for (const MessageId id : ids) {
      gather_inputs(id, false, true);
      project(id, shared_, belief(id), budget);
    }
    in_chunks(size, budget, [&](std::size_t begin, std::ptrdiff_t length) {
      Entries total(&scratch_[begin], length);
      total = 0;
      for (const MessageId id : ids) total += Entries(belief(id) + begin, length);
      for (const MessageId id : ids) {
        const double share = parts_[id].share;
        const double* __restrict own = belief(id) + begin;
        double* __restrict shift = &shifts_[parts_[id].shift + begin];
        if (fresh_) std::fill_n(shift, length, 0.0);
        for (std::ptrdiff_t i = 0; i < length; ++i) {
          const double moved = shift[i] + step * (share * total[i] - own[i] - shift[i]);
          shift[i] = MaxSum::plus(moved, kForbidden);  // NaN comes only from an impossible state
        }
      }
    });
  }

  void send_context(MessageId id, MessageId child, Budget& budget) {
    double* context = &contexts_[parts_[child].context];
    project(id, plan_.part(child).separator(), context, budget);
    double sharpness = weight(id) > 0 ? std::min(weight(child) / weight(id), kMaxSharpness) : 1;
    if (weight(child) == 0) {
      // Children that each took the whole belief would all correct the same disagreement.
      const auto splits = [&](MessageId each) -> double { return parts_[each].splits; };
      sharpness = std::sqrt(splits(child) / sum_over(plan_.part(id).children, splits));
    }
    const std::span<const double> sent = message(child);
    const double top = range_of({context, sent.size()}, Form::logs, budget).high;
    in_chunks(sent.size(), budget, [&](std::size_t begin, std::size_t length) {
      for (std::size_t i = begin; i < begin + length; ++i) {
        context[i] = MaxSum::plus(sharpness * (context[i] - top) - sent[i], kForbidden);
      }
    });
  }

  // The variable's entropy given the separator: the rate at which the bound grows with the weight.
  double conditional_entropy(MessageId id, Budget& budget) {
    const double nudge = 1e-3 * weight(id);
    const Scope separator = plan_.part(id).separator();
    scratch_.resize(parts_[id].size);
    gather_inputs(id, true, false);
    contractor_.contract_logs(weight(id) + nudge, plan_.part(id).scope, inputs_.views(), separator,
                              scratch_.data(), budget);
    const auto value_with = [&](const double* sent) {
      const std::array<TableView, 2> inputs{
          {{separator, &contexts_[parts_[id].context]}, {separator, sent}}};
      double value = 0;
      contractor_.contract_logs(weight(id), separator, inputs, {}, &value, budget);
      return value;
    };
    const double rate = (value_with(scratch_.data()) - value_with(message(id).data())) / nudge;
    return rate > 0 ? std::min(rate, std::log(model_->states(plan_.part(id).scope[0]))) : 0;
  }

  // Moves weight to the parts in which it costs least.
  void balance_weights(Var variable, double step, Budget& budget) {
    const auto ids = plan_.parts(variable);
    double total = 0;
    for (const MessageId id : ids) {
      total += parts_[id].share *= std::exp(-kWeightRate * step * conditional_entropy(id, budget));
    }
    double floored = 0;
    for (const MessageId id : ids) {
      floored += parts_[id].share = std::max(parts_[id].share / total, kMinShare / ids.size());
    }
    for (const MessageId id : ids) parts_[id].share /= floored;
  }

  const Model* model_;
  BucketPlan plan_;
  Contractor contractor_;
  std::vector<Tables> parts_;
  double shift_entries_ = 0;
  double matching_entries_ = 0;
  double context_entries_ = 0;
  double weighted_entries_ = 0;
  bool fresh_ = true;  // the shifts are unset
  Buffer<double> messages_;
  Buffer<double> shifts_;
  Buffer<double> saved_shifts_;
  Buffer<double> contexts_;  // the backward messages
  Buffer<double> scratch_;
  BucketInputs inputs_;
  std::vector<Var> shared_;
};

}  // namespace summax::eliminate
