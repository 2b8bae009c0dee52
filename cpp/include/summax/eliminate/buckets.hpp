// Bucket elimination in logs, exact or by weighted mini-buckets (Liu and Ihler 2011).
// Assign the variables from the end of the order. At every point, the factors of the assigned
// buckets plus the messages from unassigned buckets to assigned ones (or to none) bound the value
// of the best completion from above, up to rounding; with no bucket split they equal it.
#pragma once

#include <algorithm>
#include <span>

#include "summax/eliminate/bucket_passes.hpp"
#include "summax/eliminate/descend.hpp"
#include "summax/order/find_order.hpp"

namespace summax {

struct BucketOptions {
  std::span<const double> weights{};  // by variable: 0 maximises and 1 sums; none maximises all
  double max_table = kInfinity;       // larger buckets are split, which makes the value a bound
};

// The model must outlive it, and run()'s budget too, against which it holds its memory.
class Buckets {
 public:
  // Plans only: no table is made before run(). With a budget, it may throw LimitReached.
  Buckets(const Model& model, const Order& order, const BucketOptions& options = {},
          Budget* budget = nullptr)
      : model_(&model),
        passes_(model, BucketPlan(model, order, options.max_table, budget), options.weights) {}

  [[nodiscard]] const BucketPlan& plan() const { return passes_.plan(); }
  [[nodiscard]] const EliminationCost& cost() const { return plan().cost(); }
  [[nodiscard]] bool exact() const { return plan().exact(); }
  // What run() reserves, and what tighten() adds to that.
  [[nodiscard]] double bytes() const {
    return passes_.forward_bytes() + kPlanBytes * plan().size();
  }
  [[nodiscard]] double tightening_bytes() const { return passes_.backward_bytes(); }

  // The forward pass, with moment matching. Returns value(), or throws LimitReached.
  double run(Budget& budget) {
    require_tables(cost());
    memory_ = {};
    memory_ = budget.reserve(bytes());
    passes_.allocate();
    step_ = 0;
    return value_ = passes_.forward(1, budget);
  }

  // After run(): one round of messages over the join graph, at three or four times run()'s cost.
  // The bound never rises. If it throws LimitReached, value() holds but the messages do not.
  double tighten(Budget& budget) {
    if (exact() || value_ == kForbidden) return value_;
    if (step_ == 0) {
      memory_.grow(tightening_bytes());
      step_ = 1;
    }
    passes_.save();
    passes_.backward(step_, budget);
    if (const double value = passes_.forward(step_, budget); value <= value_) {
      step_ = std::min(1.0, step_ * 1.2);
      return value_ = value;
    }
    step_ = std::max(step_ / 3, 1e-3);
    passes_.restore();
    passes_.forward(0, budget);
    return value_;
  }

  // The maximum, log Z or the marginal MAP value if exact(), and otherwise an upper bound on it.
  [[nodiscard]] double value() const { return value_; }

  [[nodiscard]] Factor message(MessageId id) const {
    return {plan().part(id).separator(), passes_.message(id), 1, {}, false};
  }
  [[nodiscard]] auto tables() const {
    return [this](MessageId id) { return passes_.message(id); };
  }

  // If exact(), the max variables attain value(). Summed variables get a likely state, which
  // callers may ignore. With a budget, it may throw LimitReached.
  [[nodiscard]] Assignment decode(Budget* budget = nullptr) const {
    return descend(*model_, plan(), tables(), Assignment(model_->variable_count(), kNoState),
                   budget);
  }
  // Runs an exact plan: a proved optimum, or a proof that there is none. Throws LimitReached.
  Solution solve(Budget& budget) {
    assert(exact());
    run(budget);
    return {decode(&budget), value_, value_, Status::exact};
  }

 private:
  static constexpr double kPlanBytes = 112;  // for each message

  const Model* model_;
  eliminate::BucketPasses passes_;
  Budget::Reservation memory_;
  double value_ = kInfinity;
  double step_ = 0;  // 0 until the first tightening
};

}  // namespace summax
