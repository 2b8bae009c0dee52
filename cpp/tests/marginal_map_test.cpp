// The parts of marginal MAP that small models would never reach by "auto", against enumeration.
#include "query_case.hpp"
#include "summax/marginal_map/large_entries.hpp"
#include "summax/marginal_map/portfolio.hpp"

using namespace summax;
using namespace summax::marginal;
using namespace summax::testing;

TEST(reused_sums_equal_enumeration) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const QueryCase test(random_model(seed), seed);
    Budget budget({.threads = 1});
    Scorer scorer(test.model, test.query, budget);
    for (const auto& [states, score] : test.scores) CHECK(near(scorer.score(states), score));
  }
}

TEST(simplifying_keeps_the_optimum) {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    const QueryCase test(random_model(seed), seed);
    Budget budget({.threads = 1});
    const auto [model, query] = simplify(test.model, test.query, budget);
    const Order order = find_order(model, {.last = query}, budget);
    test.check_optimum(eliminate_in_order(model, query, order, budget));
  }
}

TEST(a_closure_has_the_true_scores_up_to_a_constant) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const QueryCase test(random_model(seed), seed);
    Budget budget({.threads = 1});
    Scorer scorer(test.model, test.query, budget);
    const double first = scorer.value();
    if (first == kForbidden || scorer.variables().empty()) continue;
    const Var variable = scorer.variables().back();
    const Block block = closure(scorer, {{variable}}, kInfinity).value();
    Scorer inside(block.problem.model, block.problem.query, budget);
    const double offset = first - inside.value();
    inside.set(inside.variables()[0], 1);
    scorer.set(variable, 1);
    CHECK(near(inside.value() + offset, scorer.value()));
  }
}

TEST(branch_and_bound_equals_enumeration_under_any_split) {
  for (std::uint64_t seed = 0; seed < 600; ++seed) {
    const QueryCase test(random_model(seed), seed);
    Budget budget({.threads = 1});
    Scorer scorer(test.model, test.query, budget);
    const Order order = find_order(test.model, {.last = test.query}, budget);
    Buckets buckets = sum_then_max(test.model, test.query, order, 2 << (seed % 4));
    Solution best{scorer.likely_states(), scorer.value(), buckets.run(budget)};
    if (seed % 3 == 0) best.bound = buckets.tighten(budget);
    if (best.bound == kForbidden) best.prove();
    const BucketTree tree(test.model, order);
    BranchAndBound search(scorer, tree, buckets, budget);
    // Most of these runs are cut short, and must leave a true score and bound behind.
    for (int work = 32; !best.proved(); work *= 2) {
      seed % 5 == 0 ? search.improve(best, work) : search.close_gap(best, work);
      CHECK(best.bound >= test.best - 1e-12);
      CHECK(near(best.score, test.scores.at(test.of_query(best.assignment))));
    }
    test.check_optimum(best);
  }
}

TEST(the_portfolio_equals_enumeration) {
  const MapSolver no_map = [](const Model&, double, Budget&) { return Solution{}; };
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const QueryCase test(random_model(seed), seed);
    Budget budget({.threads = 2});
    Scorer scorer(test.model, test.query, budget);
    test.check_optimum(Portfolio(scorer, no_map, budget).run().solution);
  }
}

// With no elimination to fall back on, a proof must be true or be given up.
TEST(the_portfolio_claims_only_the_truth_beside_extreme_entries) {
  const MapSolver no_map = [](const Model&, double, Budget&) { return Solution{}; };
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const QueryCase test(with_extremes(random_model(seed), seed), seed);
    Budget budget({.threads = 1});
    const auto solve = [&](const Model& model, Budget& own) {
      Scorer scorer(model, test.query, own);
      return Portfolio(scorer, no_map, own).run();
    };
    test.check_claims(beside_large_entries(test.model, test.query, 0, budget, solve));
  }
}
