// What "auto" does for log Z and marginals: simplify the model, and sum it exactly or refuse.
#pragma once

#include "summax/eliminate/exact_sum.hpp"
#include "summax/model/map_objective.hpp"
#include "summax/presolve/barren.hpp"
#include "summax/presolve/idle_axes.hpp"
#include "summax/solve/driver.hpp"
#include "summax/solve/stages/restriction.hpp"

namespace summax {

// One assignment's score is a lower bound on log Z.
struct LogPartition : Map {
  using Map::Map;
  static bool closes(const Solution& best) { return best.bound <= best.score; }
};

template <>
struct Strategy<LogPartition> {
  using Goal = SumOptions;
  struct Result {
    Solution total;
    SumResult sums{};
    std::string refusal{};  // why there are none
  };

  static LogPartition objective(Workspace<LogPartition>& work) { return LogPartition(work.model); }
  static bool wants_all(const Goal&) { return false; }
  static bool is_exact(const Result&) { return true; }
  static Solution& solution(Result& result) { return result.total; }
  static Result conclude(Workspace<LogPartition>& work, Status status) {
    return {work.best().take(status),
            {},
            status == Status::stalled ? "elimination is turned off" : "a limit was reached"};
  }
  static void lift(const Reduction& reduction, Result& result) {
    std::vector<double>& marginals = result.sums.marginals;
    if (!marginals.empty()) marginals = reduction.lift_marginals(marginals);
    result.sums.doubt += reduction.doubt;
  }
  // Sums have no rounds.
  static Growth growth(const Budget&) { return {}; }
  static double least_work(Workspace<LogPartition>&) { return 0; }
  static bool is_stalled(Workspace<LogPartition>&, const Round&, const Solution&) { return true; }
};

namespace stages {

// The variables that may not be dropped, or nothing if that is all of them.
inline std::optional<std::span<const std::uint8_t>> wanted_by(const SumRequest& request) {
  if (request.marginals && request.wanted.empty()) return {};
  return request.marginals ? request.wanted : request.wanted.first(0);
}

inline void drop_barren_variables(Workspace<LogPartition>& work, const Round&) {
  const auto wanted = wanted_by(work.goal.request);
  if (!wanted) return;
  if (const auto pruned = drop_barren(work.model, *wanted, Rows::as_written, work.budget))
    work.hand_over(*pruned, Keeps::one_optimum);
}

inline void idle_axes(Workspace<LogPartition>& work, const Round&) {
  if (const auto sparser = drop_idle_axes(work.model, work.budget)) work.hand_over(*sparser);
}

inline void sum_exactly(Workspace<LogPartition>& work, const Round&) try {
  SumResult sums = order_and_sum(work.model, work.goal, work.budget);
  const Solution total{{}, sums.log_partition, sums.log_partition, Status::exact};
  work.finish({total, std::move(sums)});
} catch (const LimitReached& limit) {
  work.finish({work.best().take(limit.status), {}, limit.what()});
}

// Barren variables go first: a table that has lost states may no longer sum to a constant.
inline const Stage<LogPartition> kSums[] = {
    {When::once,
     {"barren", "drops variables whose one table sums to a constant"},
     drop_barren_variables},
    {When::once, {"arc_consistency"}, arc_consistency},
    {When::once, {"restriction"}, restriction<Numbering::kept>},
    {When::once, {"idle_axes", "drops from each scope the variables that it ignores"}, idle_axes},
    {When::route, {"elimination"}, sum_exactly},
};

inline Strategy<LogPartition>::Result sum(const Model& model, const SumOptions& options,
                                          Budget& budget) {
  auto result = drive<LogPartition>({model, options, {}, budget, {kSums, -1}});
  if (!result.total.proved()) throw LimitReached(result.total.status, result.refusal);
  return result;
}

}  // namespace stages

// Exact, unless the result has some `doubt`: that is only where the sum as written is out of reach,
// and is brought within it by taking rounded rows to sum to 1. Throws LimitReached.
inline SumResult exact_sum(const Model& model, const SumOptions& options, Budget& budget) {
  // Beliefs are laid out as the caller's own factors, which simplifying would change.
  if (options.request.factor_beliefs) return order_and_sum(model, options, budget);
  try {
    return stages::sum(model, options, budget).sums;
  } catch (const LimitReached&) {
    const auto wanted = stages::wanted_by(options.request);
    if (!wanted || budget[tuning::kRoundedRows] == 0) throw;
    return budget.with_grace([&](Budget& left) {
      left.begin_stage(tuning::kRoundedRows.name);
      const std::optional<Reduction> rounded = drop_rounded_rows(model, *wanted, left);
      left.end_stage();
      if (!rounded) throw;
      const auto memory = left.reserve(rounded->model().bytes());
      auto result = stages::sum(rounded->model(), options, left);
      Strategy<LogPartition>::lift(*rounded, result);
      return std::move(result.sums);
    });
  }
}

}  // namespace summax
