// The parts of marginal MAP that small models would never reach by "auto", against enumeration.
#include "query_case.hpp"
#include "summax/solve/named_marginal_map.hpp"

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
    test.check_optimum(sum_then_max(model, query, order).solve(budget));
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
    const BucketPlan tree(test.model, order);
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

// Each variable meets the next two, so the tree is one path, and every bucket can be split.
TEST(branch_and_bound_proves_a_tree_too_tall_for_recursion) {
  constexpr Var kLength = 30000;
  Random random(1);
  Model band;
  for (Var each = 0; each < kLength; ++each) band.add_variable(2);
  for (Var each = 0; each + 2 < kLength; ++each) {
    const double size = each < 40 ? 1 : 0;
    for (const Var other : {each + 1, each + 2}) {
      for (double& entry : band.new_factor({{each, other}})) entry = size * random.uniform(-1, 1);
    }
    std::ranges::copy(std::array{0.0, -0.1}, band.new_factor({{each + 2}}).begin());
  }
  const std::vector<std::uint8_t> query(kLength, 1);
  Budget budget({.threads = 1});
  Scorer scorer(band, query, budget);
  const Order order{numbers_below(kLength), {}};
  Buckets buckets = sum_then_max(band, query, order, 4);
  Solution best{zeros_for(band), scorer.value(), buckets.run(budget)};
  const double optimum = Buckets(band, order).solve(budget).score;
  CHECK(best.score < optimum - 0.1 && best.bound > optimum + 0.1);
  const BucketPlan tree(band, order);
  BranchAndBound(scorer, tree, buckets, budget).close_gap(best, 1e9);
  CHECK(best.proved() && near(best.score, optimum) && near(band.score(best.assignment), optimum));
}

TEST(a_hurried_score_is_exact_on_a_chain) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    Model chain;
    chain.add_variable(2);
    for (Var last = 0; last < 5; ++last) {
      const std::array scope{last, chain.add_variable(2 + random.below(2))};
      for (double& entry : chain.new_factor(scope)) entry = random.uniform(-1, 1);
    }
    const QueryCase test(chain, seed);
    Budget budget({.threads = 1});
    Scorer scorer(test.model, test.query, budget);
    for (const auto& [states, score] : test.scores)
      CHECK(near(scorer.hurried_score(states), score, 1e-5));
  }
}

// Memory stands in for the deadline, since it can run out at a chosen step.
TEST(a_rule_whose_last_score_is_cut_short_gives_its_best_preview) {
  const Model model = random_lattice(3, 50, 50, 3);
  std::vector<std::uint8_t> query(model.variable_count());
  for (std::size_t each = 0; each < query.size(); each += 7) query[each] = 1;
  MessageOptions options;
  options.rule = Rule::hybrid;
  options.tolerance = 0;
  options.damping = 0.999;  // so that the states keep changing, and need a new score
  const auto run = [&](std::int64_t sweeps, double seconds, int& grants_left) {
    bool scoring = false;
    Budget scores({.threads = 1, .grants = [&](double) { return !scoring || grants_left-- > 0; }});
    Scorer scorer(model, query, scores, 0);
    scoring = true;
    Budget budget({.seconds = seconds, .threads = 1});
    options.max_iterations = sweeps;
    options.first_preview = 400;
    return by_rule(scorer, options, budget);
  };
  constexpr int kPlenty = 1 << 30;
  int left = kPlenty;
  const MarginalMapResult previewed = run(400, kInfinity, left);
  left = kPlenty - left;
  const MarginalMapResult cut = run(600, 1e6, left);
  CHECK(cut.solution.status == Status::memory_limit && cut.score_exact);
  CHECK(cut.solution.assignment == previewed.solution.assignment);
  CHECK(cut.solution.score == previewed.solution.score);

  left = 0;
  const MarginalMapResult hurried = run(10, 1e6, left);
  CHECK(hurried.solution.status == Status::memory_limit && !hurried.score_exact);
  CHECK(hurried.solution.score >= model.score(hurried.solution.assignment));
}
