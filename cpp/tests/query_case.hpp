// A model with a random query, and each state of the query's score by enumeration.
#pragma once

#include <map>

#include "brute_force.hpp"
#include "summax/marginal_map/query.hpp"

namespace summax::testing {

struct QueryCase {
  QueryCase(Model source, std::uint64_t seed) : model(std::move(source)) {
    Random random(seed, 1);
    for (Var each = 0; each < model.variable_count(); ++each) query.push_back(random.below(2));
    std::map<Assignment, std::vector<Exact>> terms;
    for_each_assignment(model, [&](const Assignment& states) {
      std::vector<Exact>& own = terms[of_query(states)];
      if (model.score(states) > kForbidden) own.push_back(exact_score(model, states));
    });
    for (const auto& [states, own] : terms) {
      scores[states] = kForbidden;
      if (own.empty()) continue;
      const Exact top = std::ranges::max(own);
      double total = 0;
      for (const Exact term : own) total += std::exp(rounded(term - top));
      const Exact sum = exact_scores[states] = top + static_cast<Exact>(std::log(total) * 0x1p60);
      best = std::max(best, scores[states] = rounded(sum));
    }
  }

  [[nodiscard]] Assignment of_query(Assignment states) const {
    for (std::size_t each = 0; each < states.size(); ++each) states[each] *= query[each];
    return states;
  }
  void check_optimum(const Solution& solution) const {
    CHECK(solution.proved());
    check_claims({solution, true, {}});
  }
  void check_claims(const MarginalMapResult& result) const {
    const Solution& solution = result.solution;
    CHECK(solution.bound >= best - (solution.proved() ? rounding_at(best) : 1e-15));
    if (!solution.possible()) return;
    const Assignment states = of_query(solution.assignment);
    CHECK(!result.score_exact ||
          near(solution.score, scores.at(states), rounding_at(solution.score)));
    if (!solution.proved()) return;
    CHECK(result.score_exact);
    for (const auto& [other, score] : exact_scores)
      CHECK(rounded(score - exact_scores.at(states)) < 1e-9);
  }

  Model model;
  std::vector<std::uint8_t> query;
  std::map<Assignment, double> scores;
  std::map<Assignment, Exact> exact_scores;  // of the possible states
  double best = kForbidden;
};

}  // namespace summax::testing
