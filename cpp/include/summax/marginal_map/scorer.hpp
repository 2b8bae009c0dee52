// Scores states of the query: exactly where the sum is within reach, else by the Bethe estimate.
#pragma once

#include <algorithm>
#include <optional>

#include "summax/marginal_map/incremental_sum.hpp"
#include "summax/messages/engine.hpp"
#include "summax/model/incumbent.hpp"

namespace summax::marginal {

class Scorer {
 public:
  // `model` and `query` must outlive it. It starts at state 0 of every variable.
  Scorer(const Model& model, Query query, Budget& budget, std::optional<double> allowed = {})
      : model_(model), query_(query), budget_(budget) {
    const double max_work = allowed.value_or(budget[tuning::kMaxSumWork]);
    Model shape = given_query(model, query, states_, budget);
    sweep_work_ = shape.unshared_entries() + static_cast<double>(shape.total_states());
    const double max_table = std::min(max_work, budget.memory_left() / sizeof(double));
    const Order order = find_order(shape, {.max_table = max_table, .effort = 0.5}, budget);
    const double overhead = IncrementalSum::kBucketWork * model.variable_count();
    work_ = std::max(order.cost.work + overhead, sweep_work_);
    if (order.found && order.cost.work <= std::max(max_work, overhead) &&
        IncrementalSum::bytes(shape, order.cost) <= budget.memory_left() * 0.75) {
      unless_out_of_memory([&] { tree_.emplace(graph_, std::move(shape), order, budget); });
    }
    if (!tree_) work_ = kBetheSweeps * sweep_work_;
  }

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] Query query() const { return query_; }
  [[nodiscard]] const FactorGraph& graph() const { return graph_; }
  // The query's variables that have a choice.
  [[nodiscard]] const std::vector<Var>& variables() const { return variables_; }
  [[nodiscard]] bool exact() const { return tree_.has_value(); }
  [[nodiscard]] IncrementalSum& tree() { return tree_.value(); }  // NOLINT(*-optional-access)
  // In table entries: of one score from nothing, and of all scores so far.
  [[nodiscard]] double work() const { return work_; }
  [[nodiscard]] double work_done() const { return tree_ ? tree_->work() : work_ * estimates_; }

  [[nodiscard]] bool is_slow() const {
    return work_ > kBriefWork + 4 * IncrementalSum::kBucketWork * model_.variable_count();
  }
  [[nodiscard]] double rounding_of(double score) const { return allowance_(score); }
  [[nodiscard]] Bound bound(double computed) const { return allowance_.bound(computed); }
  [[nodiscard]] bool beats(double score, double other) const {
    return score > other + allowance_(other);
  }

  void set(Var variable, State state) {
    if (tree_) return tree_->set(variable, state);
    if (std::exchange(states_[variable], state) != state) estimate_.reset();
  }
  void load(const Assignment& assignment) {
    for (const Var variable : variables_) set(variable, assignment[variable]);
  }

  // Throws LimitReached, unless the work is so brief that a run cut short can still afford it.
  double value() {
    if (work_ > kBriefWork) budget_.check();
    Budget& budget = work_ > kBriefWork ? budget_ : unlimited_;
    if (tree_) {
      const double value = tree_->value(budget);
      budget_.spend(tree_->work() - std::exchange(spent_, tree_->work()));
      return value;
    }
    if (!estimate_) estimate_ = estimate(kBetheSweeps, budget);
    return *estimate_;
  }
  double score(const Assignment& assignment) {
    load(assignment);
    return value();
  }

  // For when the deadline has passed with nothing scored: an estimate that takes about as long as
  // reading the model, or where tables are too large for that, one term of the sum.
  double hurried_score(const Assignment& assignment) {
    constexpr double kFewestSweeps = 4;
    constexpr double kWorkPerFactor = 200;
    const double work = kBriefWork + kWorkPerFactor * model_.factor_count();
    const double sweeps = std::min<double>(kBetheSweeps, work / sweep_work_);
    if (sweeps < kFewestSweeps) return model_.score(assignment);
    states_ = assignment;
    estimate_.reset();
    return estimate(static_cast<int>(sweeps), unlimited_);
  }

  // The query's states, with a likely one for each summed variable.
  Assignment likely_states() {
    value();
    return tree_ ? tree_->likely_states() : states_;
  }

 private:
  static constexpr double kBriefWork = 5e6;
  static constexpr int kBetheSweeps = 200;

  double estimate(int sweeps, Budget& budget) {
    MessageOptions options;
    options.max_iterations = sweeps;
    const Model given = given_query(model_, query_, states_, budget);
    const auto memory = budget.reserve(given.bytes());
    const MessageResult result = pass_messages(given, {}, options, budget);
    budget.check();
    ++estimates_;
    for (Var variable = 0; variable < model_.variable_count(); ++variable) {
      if (query_[variable] == 0) states_[variable] = result.solution.assignment[variable];
    }
    // An estimate does not show that the states are possible, but one possible term does.
    return result.solution.possible() ? result.log_partition : kForbidden;
  }

  const Model& model_;
  Query query_;
  Budget& budget_;
  // For work that is known to be brief.
  Budget unlimited_{{.threads = 1, .seed = budget_.seed(), .parameters = budget_.parameters()}};
  FactorGraph graph_{model_};
  std::vector<Var> variables_ = variables_where(model_, query_, true);
  Allowance allowance_{model_};
  std::optional<IncrementalSum> tree_;
  Assignment states_ = zeros_for(model_);
  std::optional<double> estimate_;
  double estimates_ = 0;
  double spent_ = 0;
  double sweep_work_ = 0;
  double work_ = 0;
};

// The objective, for an Incumbent. Only a gain beyond rounding replaces.
struct MarginalMap {
  Scorer& scorer;

  [[nodiscard]] bool is_exact() const { return scorer.exact(); }
  static bool wants_one() { return true; }
  AccurateSum score(const Assignment& states) { return AccurateSum(scorer.score(states)); }
  [[nodiscard]] bool prefers(const AccurateSum& offered, const AccurateSum& held) const {
    return scorer.beats(offered.value(), held.value());
  }
  [[nodiscard]] bool closes(const Solution& best) const {
    if (!scorer.exact() || best.assignment.empty()) return false;
    return scorer.variables().empty() ||
           best.bound <= best.score + 2 * scorer.rounding_of(best.score);
  }
};

}  // namespace summax::marginal
