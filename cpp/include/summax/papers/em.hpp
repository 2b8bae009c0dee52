// EM by message passing (Jiang, Rai and Daume 2011, appendix B). A step that would not raise the
// score ends the run, so the score never falls even where message passing is only approximate.
#pragma once

#include <vector>

#include "summax/marginal_map/scorer.hpp"

namespace summax::marginal {

// The E-step: the beliefs about the summed variables of each factor, given the query's states.
inline MessageResult expect(const Model& model, Query query, const Assignment& assignment,
                            MessageOptions options, Budget& budget) {
  options.rule = Rule::sum_product;
  options.decode = false;
  options.factor_beliefs = true;
  const auto is_given = [&](Var each, State state) {
    return query[each] == 0 || state == assignment[each];
  };
  const auto given = restricted(model, 0, budget, is_given, Numbering::kept);
  MessageResult posterior = pass_messages(given->model(), {}, options, budget);
  posterior.beliefs = given->lift_marginals(posterior.beliefs);
  return posterior;
}

// Equation 17: the model over the query whose tables are the expected log-potentials.
inline Model expected_model(const Model& model, Query query, const Lists<double>& beliefs,
                            Budget& budget) {
  Model expected = model.without_factors([&](Var each) { return query[each] == 0; });
  Pacer pace(&budget);
  std::vector<Var> maximised;
  Slice rows;
  Slice terms;
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    const Factor factor = model.factor(id);
    maximised.clear();
    const auto is_max = [&](Var each) { return query[each] != 0; };
    std::ranges::copy_if(factor.scope, std::back_inserter(maximised), is_max);
    if (maximised.empty()) continue;
    if (pace(factor.size())) budget.require(expected.bytes());
    double* next = expected.new_factor(maximised).data();
    rows.hold(model, factor.scope, [&](Var each) { return is_max(each) ? kNoState : 0; });
    terms.hold(model, factor.scope, [&](Var each) { return is_max(each) ? 0 : kNoState; });
    rows.for_each([&](std::size_t row) {
      double& total = *next++ = 0;
      terms.for_each([&, term = 0](std::size_t index) mutable {
        const double belief = maximised.size() == factor.arity() ? 1 : beliefs[id][term++];
        if (belief > 0) total += belief * factor[row + index];  // 0 x -inf is 0
      });
    });
  }
  return expected;
}

// The M-step.
inline Assignment maximise(const Model& expected, MessageOptions options, Budget& budget) {
  options.rule = Rule::max_product;
  return pass_messages(expected, {}, options, budget).solution.assignment;
}

// Takes up to `options.max_iterations` steps from `start`. The other options serve each step.
inline MarginalMapResult run_em(Scorer& scorer, Assignment start, const MessageOptions& options,
                                Budget& budget) {
  constexpr int kSweepsInStep = 200;
  const Model& model = scorer.model();
  MessageOptions inner;
  inner.max_iterations = kSweepsInStep;
  inner.tolerance = options.tolerance;
  inner.damping = options.damping;
  Incumbent best(MarginalMap{scorer}, budget);
  best.offer(std::move(start));
  std::vector<double> beliefs;
  std::int64_t steps = 0;
  Status status = Status::stalled;
  within_limits(status, [&] {
    while (best.solution().possible() && status == Status::stalled) {
      const MessageResult posterior =
          expect(model, scorer.query(), best.assignment(), inner, budget);
      budget.check();
      beliefs = posterior.beliefs;
      if (steps == options.max_iterations) status = Status::iteration_limit;
      if (status != Status::stalled || posterior.factor_beliefs.empty()) break;
      ++steps;
      const double before = best.score();
      best.offer(maximise(expected_model(model, scorer.query(), posterior.factor_beliefs, budget),
                          inner, budget));
      if (best.score() > before) {
        beliefs.clear();
      } else if (options.tolerance > 0) {
        status = Status::converged;
      }
    }
  });
  return {best.take(status, steps), true, std::move(beliefs)};
}

// The best of a start from sum-product's decoding and `options.restarts` random ones.
inline MarginalMapResult em_with_restarts(Scorer& scorer, const MessageOptions& options,
                                          Budget& budget) {
  const Model& model = scorer.model();
  const Solution first = pass_messages(model, scorer.query(), {}, budget).solution;
  if (first.bound == kForbidden) return {first, true, {}};
  MarginalMapResult best{{first.assignment}, false, {}};
  std::int64_t iterations = 0;
  within_limits(best.solution.status, [&] {
    best = run_em(scorer, first.assignment, options, budget);
    iterations = best.solution.iterations;
    for (int restart = 1; restart <= options.restarts; ++restart) {
      budget.check();
      Random random(budget.seed(), restart);
      Assignment start = first.assignment;
      for (const Var each : scorer.variables()) start[each] = random.below(model.states(each));
      MarginalMapResult result = run_em(scorer, start, options, budget);
      iterations += result.solution.iterations;
      if (result.solution.score > best.solution.score) best = std::move(result);
    }
  });
  if (!best.score_exact) best.solution.score = scorer.hurried_score(first.assignment);
  best.solution.iterations = iterations;
  return best;
}

}  // namespace summax::marginal
