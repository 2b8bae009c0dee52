// The one message engine: sum-product, max-product, hybrid and mixed-product, each plain or
// tree-reweighted. A bound that it reports holds however the run ends.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <stdexcept>
#include <utility>

#include "summax/messages/beliefs.hpp"
#include "summax/messages/decoder.hpp"
#include "summax/messages/iteration.hpp"
#include "summax/messages/trees.hpp"
#include "summax/model/swamping.hpp"

namespace summax {
namespace messages {

inline Senders senders_for(const Model& model, std::span<const std::uint8_t> maximised, Rule rule) {
  Senders senders;
  senders.maximised.assign(model.variable_count(), rule == Rule::max_product ? 1 : 0);
  if (rule == Rule::sum_product || rule == Rule::max_product) {
    (rule == Rule::sum_product ? senders.any_sum : senders.any_max) = true;
    return senders;
  }
  if (std::ssize(maximised) != model.variable_count()) {
    throw std::invalid_argument("this rule needs to know of each variable whether it is maximised");
  }
  for (Var variable = 0; variable < model.variable_count(); ++variable) {
    senders.maximised[variable] = maximised[variable] != 0 ? 1 : 0;
    if (model.states(variable) > 1)
      (maximised[variable] != 0 ? senders.any_max : senders.any_sum) = true;
  }
  senders.any_sum = senders.any_sum || !senders.any_max;
  senders.best_states_only = rule == Rule::mixed_product && senders.any_max && senders.any_sum;
  return senders;
}

class Engine {
 public:
  Engine(const Model& model, std::span<const std::uint8_t> maximised, const MessageOptions& options,
         Budget& budget)
      : options_(options),
        budget_(budget),
        query_(maximised),
        senders_(senders_for(model, maximised, options.rule)),
        graph_(model, budget, options.reweighted),
        trees_(options.reweighted && !walk_.forest ? std::optional(TreeCover(graph_, budget))
                                                   : std::nullopt) {}

  MessageResult run() && {
    for (std::int64_t start = 0; start <= options_.restarts && !settled_; ++start) {
      if (start > 0 && budget_.expired()) {
        result_.solution.status = Status::time_limit;
        break;
      }
      const Status status = walk_.forest && !(senders_.any_max && senders_.any_sum)
                                ? iteration_.solve_forest()
                                : iterate_from(start);
      // A deadline that fell while the messages were being read leaves nothing new to read.
      const bool read = status == Status::time_limit && read_after_ == iteration_.sweeps();
      if (!settled_ && !read) read_off(status, start == 0);
      if (status == Status::time_limit && !settled_) result_.solution.status = status;
    }
    result_.solution.iterations = iteration_.sweeps();
    budget_.spend(static_cast<double>(iteration_.sweeps()) *
                  (graph_.table_entries + graph_.unary.size()));
    return std::move(result_);
  }

 private:
  static constexpr std::int64_t kFirstLook = 16;

  static bool is_among(std::int64_t sweep, std::int64_t first, std::int64_t growth) {
    while (sweep > first && sweep % growth == 0) sweep /= growth;
    return sweep == first;
  }
  // Max-product wanders, so its best assignment and bound may come early.
  [[nodiscard]] bool reads_at(std::int64_t sweep) const {
    return !senders_.any_sum && options_.tolerance > 0 && is_among(sweep, kFirstLook, 2);
  }
  // So may the best bound on log Z, where hard zeros keep the messages from settling.
  bool bounds_at(std::int64_t sweep) {
    return trees_ && !senders_.any_max && is_among(sweep, 1, 4) && iteration_.has_zeros();
  }
  [[nodiscard]] bool previews_at(std::int64_t sweep) const {
    return options_.preview && (senders_.any_sum || options_.tolerance == 0) &&
           is_among(sweep, options_.first_preview, 4);
  }

  bool look(std::int64_t sweep) {
    if (reads_at(sweep)) read_off(Status::iteration_limit, false);
    if (settled_ || state_.contradicted()) return settled_;
    if (bounds_at(sweep)) take_bound(trees_->bound(state_, false, budget_));
    if (Assignment states; previews_at(sweep) && decode(states) != Decoding::impossible) {
      options_.preview(states);
    }
    return settled_;
  }

  Status iterate_from(std::int64_t start) {
    const auto is_due = [&](auto sweep) {
      return reads_at(sweep) || bounds_at(sweep) || previews_at(sweep);
    };
    const auto converge = [&](const Senders& senders) {
      return iteration_.converge(senders, is_due, [&](std::int64_t sweep) { return look(sweep); });
    };
    if (start > 0) {
      state_.randomise(Random(budget_.seed(), start), iteration_.unit(), budget_);
    } else {
      state_.reset();
      if (senders_.best_states_only) converge(senders_for(graph_.model, {}, Rule::sum_product));
    }
    return converge(senders_);
  }

  Decoding decode(Assignment& assignment) {
    Decoder decoder(state_, senders_, assignment);
    Decoding outcome = Decoding::found;
    if (order_.empty()) order_ = decoding_order(graph_, walk_);
    if (iteration_.has_zeros()) {
      // A summed variable's state must not rule out a better one of the query's.
      std::vector<Var> order = order_;
      if (!query_.empty() && senders_.any_sum) {
        std::ranges::stable_partition(order, [&](Var variable) { return query_[variable] != 0; });
      }
      outcome = decoder.search(order, budget_);
    }
    decoder.fix_in_turn(order_, budget_);
    hurried_ = decoder.hurried() || outcome == Decoding::gave_up;
    return outcome;
  }

  // Takes the bound from the present messages, and the answer too if it is the best so far.
  void read_off(Status status, bool first) {
    Solution& best = result_.solution;
    read_after_ = iteration_.sweeps();
    if (state_.contradicted()) return conclude_impossible();
    Assignment assignment;
    double score = kForbidden;
    if (options_.decode) {
      if (decode(assignment) == Decoding::impossible) return conclude_impossible();
      score = options_.score ? options_.score(assignment) : graph_.model.score(assignment);
    }
    double estimate = kForbidden;
    if (!senders_.any_max) {
      estimate = estimate_log_partition(state_, link_log_totals(state_, budget_), budget_);
      if (estimate == kForbidden) return conclude_impossible();
      if (status != Status::exact && iteration_.has_zeros()) estimate = within_reason(estimate);
    }
    const auto merit = [&](double own_score, double own_estimate, Status own_status) {
      const bool converged = own_status == Status::converged;
      return senders_.any_max || options_.score ? std::pair(own_score, converged ? 1.0 : 0.0)
                                                : std::pair(converged ? 1.0 : 0.0, own_estimate);
    };
    if (result_.beliefs.empty() ||
        merit(score, estimate, status) > merit(best.score, result_.log_partition, best.status)) {
      best.assignment = std::move(assignment);
      best.score = score;
      best.status = status;
      result_.log_partition = estimate;
      result_.beliefs = variable_beliefs(state_, budget_);
      if (options_.factor_beliefs) result_.factor_beliefs = factor_beliefs(state_, budget_);
    }
    if (first) best.status = status;
    // A decoding that was hurried by the deadline proves nothing.
    if (status == Status::exact && senders_.any_max && hurried_) {
      best.status = Status::time_limit;
    } else if (status == Status::exact) {
      settled_ = true;
      senders_.any_max ? conclude_maximum() : conclude_sum(estimate);
    } else if (trees_ && !(senders_.any_max && senders_.any_sum)) {
      take_bound(trees_->bound(state_, senders_.any_max, budget_));
    }
    result_.log_partition = std::min(result_.log_partition, result_.bound);
    if (!senders_.any_sum && maximises_whole_score()) budget_.record(best.score, best.bound);
  }

  // Unsettled messages can give any estimate, but no possible model has a log Z beyond these.
  [[nodiscard]] double within_reason(double estimate) const {
    const Model& model = graph_.model;
    return std::min(std::max(estimate, lowest_possible_score(model)),
                    trivial_bound(model) + log_size(model));
  }

  // A forest has been solved, as far as doubles can.
  void conclude_maximum() {
    Solution& best = result_.solution;
    Solution whole{{}, joint_score()};
    prove_unless_swamped(graph_.model, whole);
    best.status = whole.status;
    best.bound = whole.bound;
  }
  void conclude_sum(double log_partition) {
    const Model& model = graph_.model;
    result_.bound = log_partition;
    if (!has_large_entries(model) || in_play_for_sum(model, log_partition).largest() <= kLargeEntry)
      return;
    result_.solution.status = Status::converged;
    result_.bound += 4 * Tolerance(model, {}).of_arithmetic(log_partition - log_size(model));
  }

  // The model's own score of the best assignment, whatever picked that.
  [[nodiscard]] double joint_score() const {
    const Solution& best = result_.solution;
    return options_.score ? graph_.model.score(best.assignment) : best.score;
  }
  [[nodiscard]] bool maximises_whole_score() const {
    return !options_.score && std::ranges::count(query_, 0) == 0;
  }

  void take_bound(Bound bound) {
    if (bound.value == kForbidden) return conclude_impossible();
    Solution& best = result_.solution;
    double& held = senders_.any_max ? best.bound : result_.bound;
    held = std::min(held, bound.value);
    if (senders_.any_max && !best.assignment.empty()) {
      const double score = joint_score();
      const double gap = bound.value - score;
      settled_ = gap <= bound.error && is_only_rounding(graph_.model, score, gap);
      if (settled_) best.prove();
    }
  }

  void conclude_impossible() {
    result_ = {};
    result_.solution = {zeros_for(graph_.model), kForbidden, kForbidden, Status::exact};
    result_.beliefs.assign(graph_.model.total_states(), 0);
    result_.bound = kForbidden;
    settled_ = true;
  }

  const MessageOptions& options_;
  Budget& budget_;
  std::span<const std::uint8_t> query_;
  Senders senders_;
  MessageGraph graph_;
  Traversal walk_{graph_, options_.reweighted ? &budget_ : nullptr};
  MessageState state_{graph_, budget_};
  std::optional<TreeCover> trees_;
  Iteration iteration_{state_, walk_, senders_, options_, budget_};
  std::vector<Var> order_;
  std::int64_t read_after_ = -1;  // the sweeps done at the last reading
  bool hurried_ = false;
  bool settled_ = false;  // by a proof, so that further starts are of no use
  MessageResult result_;
};

}  // namespace messages

// `maximised` flags the query's variables. Sum-product and max-product may leave it empty.
// A model proved impossible gives forbidden bounds, zero beliefs and no factor beliefs.
// Out of time, a plain run still answers; a large reweighted one may throw LimitReached in set-up.
inline MessageResult pass_messages(const Model& model, std::span<const std::uint8_t> maximised,
                                   const MessageOptions& options, Budget& budget) {
  return messages::Engine(model, maximised, options, budget).run();
}

}  // namespace summax
