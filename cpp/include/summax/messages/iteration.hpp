// Sweeps to convergence on the fastest path that is safe. Whenever the caller gets control, the
// messages are in the general state.
#pragma once

#include <algorithm>
#include <optional>

#include "summax/messages/options.hpp"
#include "summax/messages/sweep.hpp"
#include "summax/messages/synchronous_schedule.hpp"
#include "summax/model/domains.hpp"

namespace summax::messages {

class Iteration {
 public:
  // `senders` are those of the run's own rule.
  Iteration(MessageState& state, const Traversal& walk, const Senders& senders,
            const MessageOptions& options, Budget& budget)
      : state_(state),
        walk_(walk),
        senders_(senders),
        options_(options),
        budget_(budget),
        may_synchronise_(!walk.forest && graph_.table_entries + 64 * graph_.links.size() >=
                                             budget[tuning::kSynchronousWork]) {}

  [[nodiscard]] std::int64_t sweeps() const { return sweeps_; }
  // The size of a score that matters.
  [[nodiscard]] double unit() const { return unit_; }

  bool has_zeros() {
    if (has_zeros_) return *has_zeros_;
    const auto is_soft = [&](const Factor& factor, bool hard, double) {
      return !hard || !graph_.is_link(factor);
    };
    return has_zeros_.emplace(!all_measured(graph_.model, has_hard_zero, is_soft));
  }

  Status solve_forest() {
    const std::int64_t passes = options_.tolerance == 0 ? options_.max_iterations : 1;
    for (std::int64_t pass = 0; pass < passes; ++pass, ++sweeps_) {
      if (pass > 0 && budget_.expired()) break;
      if (!sweeper_.solve_forest(senders_)) return Status::time_limit;
    }
    return Status::exact;
  }

  // Goes on from the present messages. After each number of sweeps that `is_due`, it calls
  // `look(sweeps)`, which ends the run as "exact" by returning true.
  Status converge(const Senders& senders, auto is_due, auto look) {
    for (const std::int64_t before = sweeps_;; sweeps_ = before) {
      if (state_.contradicted()) return Status::exact;
      if (std::exchange(may_synchronise_, false) && !budget_.expired())
        synchronous_ = SynchronousSchedule::make(state_, walk_, senders_, unit_, budget_);
      if (synchronous_) has_zeros_ = synchronous_->has_zeros();
      if (const auto status =
              attempt(senders, synchronous_ ? &*synchronous_ : nullptr, is_due, look))
        return *status;
      synchronous_.reset();
      // A zero result may only have meant a state that can be ruled out in advance.
      may_synchronise_ = has_zeros() && rule_out_unsupported();
    }
  }

 private:
  static constexpr double kFinestFloatTolerance = 5e-7;

  // Nothing if the synchronous schedule proves unreliable.
  std::optional<Status> attempt(const Senders& senders, SynchronousSchedule* synchronous,
                                auto is_due, auto look) {
    const double goal = options_.tolerance * unit_;
    if (synchronous != nullptr) synchronous->load();
    bool converged = false;
    double lowest = kInfinity;
    std::int64_t lowest_sweep = 0;
    for (std::int64_t sweep = 0; sweep < options_.max_iterations && !budget_.expired(); ++sweep) {
      if (is_due(sweep)) {
        if (synchronous != nullptr) synchronous->store();
        if (look(sweep)) return Status::exact;
        if (budget_.expired()) return Status::time_limit;
      }
      const Step step{options_.damping.value_or(default_damping(sweep)), options_.tolerance};
      const double excess = synchronous != nullptr ? synchronous->sweep(senders, step)
                                                   : sweeper_.sweep(senders, step);
      if (synchronous != nullptr && !synchronous->reliable()) return {};
      ++sweeps_;
      if (goal == 0) continue;
      converged =
          excess <= goal && (synchronous == nullptr || options_.tolerance >= kFinestFloatTolerance);
      if (converged) break;
      if (excess < lowest) std::tie(lowest, lowest_sweep) = std::pair(excess, sweep);
      // Doubles finish what floats cannot.
      if (synchronous != nullptr &&
          (excess <= kFinestFloatTolerance * unit_ ||
           (excess < synchronous->noise() && sweep > lowest_sweep + 10))) {
        std::exchange(synchronous, nullptr)->store();
      }
    }
    if (synchronous != nullptr) synchronous->store();
    if (converged) return Status::converged;
    return budget_.expired() ? Status::time_limit : Status::iteration_limit;
  }

  static double default_damping(std::int64_t sweep) {
    return sweep < 50 ? 0 : sweep < 150 ? 0.1 : 0.5;
  }

  // Max-product is blind to scale, so on tiny scores the tolerance shrinks with them.
  [[nodiscard]] double score_unit() const {
    double unit = 0;
    const auto size_of = [&](const Factor& table) {
      return graph_.is_link(table) ? largest_size(table) : 0;
    };
    all_measured(graph_.model, size_of, [&](const Factor&, double size, double scale) {
      unit = std::max(unit, scale * size);
      return unit < 0.1;
    });
    return unit > 0 && unit < 0.1 ? 10 * unit : 1;
  }

  // False if arc consistency has nothing to add, or no time to add it.
  bool rule_out_unsupported() try {
    const Model& model = graph_.model;
    Domains domains(model, budget_);
    if (!domains.propagate()) graph_.constant += kForbidden;
    bool added = false;
    for (const auto& [variable, state] : domains.removals()) {
      const std::size_t place = model.first_state(variable) + state;
      added = added || graph_.unary[place] > kForbidden;
      graph_.unary[place] = state_.beliefs[place] = kForbidden;
    }
    return added;
  } catch (const LimitReached&) {
    return false;
  }

  MessageState& state_;
  MessageGraph& graph_ = state_.graph;
  const Traversal& walk_;
  const Senders& senders_;
  const MessageOptions& options_;
  Budget& budget_;
  LinkSweeper sweeper_{state_, walk_, budget_};
  bool may_synchronise_;  // on a small model, link by link is quick enough and converges more often
  double unit_ = senders_.any_sum ? 1 : score_unit();
  std::optional<SynchronousSchedule> synchronous_;
  std::optional<bool> has_zeros_;
  std::int64_t sweeps_ = 0;
};

}  // namespace summax::messages
