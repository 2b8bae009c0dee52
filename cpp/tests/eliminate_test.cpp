#include <map>

#include "brute_force.hpp"
#include "check.hpp"
#include "summax/eliminate/bounding_order.hpp"
#include "summax/eliminate/sum.hpp"

namespace summax::testing {
namespace {

Model shuffled_grid(Var rows, Var columns, State states, bool periodic = false) {
  Random random(rows);
  Model model;
  std::vector<Var> cells(rows * columns);
  for (Var& cell : cells) cell = model.add_variable(states);
  random.shuffle(cells);
  const auto join = [&](Var cell, Var row, Var column) {
    if (!periodic && (row == rows || column == columns)) return;
    const std::array scope{cells[cell], cells[row % rows * columns + column % columns]};
    for (double& entry : model.new_factor(scope)) entry = random.uniform(-1, 1);
  };
  for (Var cell = 0; cell < rows * columns; ++cell) {
    join(cell, cell / columns + 1, cell % columns);
    join(cell, cell / columns, cell % columns + 1);
  }
  return model;
}

double run_buckets(const Model& model, double weight, double max_table = kInfinity) {
  Budget budget;
  const std::vector<double> weights(model.variable_count(), weight);
  return Buckets(model, find_order(model, {}, budget), {weights, max_table}).run(budget);
}

TEST(elimination_matches_brute_force) {
  for (std::uint64_t seed = 0; seed < 400; ++seed) {
    const Model model = random_model(seed, 4, 4);
    const Truth truth = brute_force(model);
    Budget budget;
    const Order order = find_order(model, {.effort = seed % 2 * 100.0}, budget);
    CHECK(order.cost.work == BucketPlan(model, order).cost().work);
    CHECK(order.cost.stored == BucketPlan(model, order).cost().stored);
    CHECK(near(model.score(Buckets(model, order).solve(budget).assignment), truth.best));
    CHECK(near(run_buckets(model, 1), truth.log_partition));
    CHECK(run_buckets(model, 0, 8) >= truth.best - 1e-9);
    CHECK(run_buckets(model, 1, 8) >= truth.log_partition - 1e-9);
  }
}

// The best score over the variables of weight 0, of the log-sum over the others.
double brute_force_marginal_map(const Model& model, const std::vector<double>& weights) {
  std::map<Assignment, double> totals;
  for_each_assignment(model, [&](Assignment assignment) {
    const double weight = std::exp(model.score(assignment));
    for (std::size_t i = 0; i < weights.size(); ++i) assignment[i] *= weights[i] == 0 ? 1 : 0;
    totals[assignment] += weight;
  });
  return std::log(std::ranges::max(std::views::values(totals)));
}

TEST(tightened_bounds_never_rise_nor_pass_marginal_map) {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    const Model model = random_model(seed);
    Random random(seed);
    std::vector<double> weights(model.variable_count());
    for (double& weight : weights) weight = random.below(2);
    const double truth = brute_force_marginal_map(model, weights);
    Budget budget;
    const Order order =
        find_bounding_order(model, {weights, seed % 8 == 0 ? 8 : kInfinity}, budget);
    CHECK(near(Buckets(model, order, {weights}).run(budget), truth));
    Buckets buckets(model, order, {weights, 12});
    buckets.run(budget);
    for (int round = 0; round < 3; ++round) {
      const double before = buckets.value();
      CHECK(buckets.tighten(budget) <= before && buckets.value() >= truth - 1e-9);
    }
  }
}

TEST(tightened_messages_bound_every_completion) {
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    const Model model = seed == 0 ? shuffled_grid(3, 4, 2, true) : random_model(seed);
    Budget budget;
    const Order order = find_order(model, {}, budget);
    Buckets buckets(model, order, {.max_table = 16});
    buckets.run(budget);
    buckets.tighten(budget);
    for_each_assignment(model, [&](const Assignment& assignment) {
      const double score = model.score(assignment);
      if (score == kForbidden) return;
      double estimate = buckets.value();
      for (const Var variable : std::views::reverse(order.variables)) {
        std::vector<double> scores;
        Assignment scratch = assignment;
        score_bucket(model, buckets.plan(), buckets.tables(), variable, scratch, scores);
        estimate += scores[assignment[variable]];
        for (const MessageId id : buckets.plan().parts(variable)) {
          estimate -= buckets.message(id).table[model.index(buckets.message(id).scope, assignment)];
        }
        CHECK(estimate >= score - 1e-9);
      }
      CHECK(near(estimate, score));
    });
  }
}

TEST(tightening_closes_a_good_part_of_the_gap) {
  const Model model = shuffled_grid(7, 7, 2, true);
  for (const double weight : {0, 1}) {
    Budget budget;
    const std::vector<double> weights(model.variable_count(), weight);
    Buckets buckets(model, find_order(model, {}, budget), {weights, 32});
    const double truth = run_buckets(model, weight);
    const double gap = buckets.run(budget) - truth;
    for (int round = 0; round < 8; ++round) buckets.tighten(budget);
    CHECK(buckets.value() >= truth - 1e-9 && buckets.value() - truth < 0.7 * gap);
  }
}

TEST(factor_beliefs_and_support_match_brute_force) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const Model model = random_model(seed, 4);
    Budget budget;
    Domains domains(model, budget);
    const bool consistent = domains.propagate();
    Domains refuted = domains;
    refuted.decide(0, 0);
    std::ignore = refuted.propagate();
    CHECK(refuted.refute() == 0 && !refuted.has(0, 0) && refuted.refute() == kNoVar);
    Sums sums = exact_sum(model, {.request = {.factor_beliefs = true}}, budget);
    CHECK(near(sums.log_partition, brute_force(model).log_partition));
    for_each_assignment(model, [&](const Assignment& assignment) {
      if (model.score(assignment) == kForbidden) return;
      for (Var each = 0; assignment[0] != 0 && each < model.variable_count(); ++each)
        CHECK(refuted.has(each, assignment[each]));
      CHECK(consistent);
      for (Var variable = 0; variable < model.variable_count(); ++variable) {
        CHECK(domains.has(variable, assignment[variable]));
      }
      for (FactorId id = 0; id < model.factor_count(); ++id) {
        sums.factor_beliefs[id][model.index(model.scope(id), assignment)] -=
            std::exp(model.score(assignment) - sums.log_partition);
      }
    });
    for (const double error : std::views::join(sums.factor_beliefs)) CHECK(near(error, 0));
  }
}

TEST(sweeps_find_the_width_of_shuffled_lattices) {
  Budget budget;
  const OrderOptions quick{.max_steps = 0};
  CHECK(find_order(shuffled_grid(20, 20, 2), quick, budget).cost.largest <= 0x1p21);
  CHECK(find_order(shuffled_grid(14, 90, 2), quick, budget).cost.largest <= 0x1p15);
  CHECK(find_order(shuffled_grid(20, 20, 2, true), quick, budget).cost.largest <= 0x1p42);
  CHECK(!find_order(shuffled_grid(200, 200, 2), {.max_table = 0x1p26}, budget).found);
}

TEST(more_effort_gives_a_cheaper_order_with_the_last_variables_last) {
  const Model model = shuffled_grid(9, 9, 2, true);
  std::vector<std::uint8_t> last(model.variable_count(), 0);
  std::fill_n(last.begin(), 6, 1);
  Budget budget;
  const Order order = find_order(model, {.last = last, .effort = 10, .max_steps = 1e6}, budget);
  CHECK(std::ranges::is_permutation(order.variables, std::views::iota(0, model.variable_count())));
  CHECK(std::ranges::is_sorted(order.variables, {}, [&](Var variable) { return last[variable]; }));
  CHECK(order.cost.work == BucketPlan(model, order).cost().work);
  CHECK(order.cost.work < find_order(model, {.last = last, .max_steps = 0}, budget).cost.work);
}

TEST(large_tables_give_the_score_of_their_decoding) {
  const Model model = shuffled_grid(10, 10, 3);
  Budget budget;
  Buckets buckets(model, find_order(model, {}, budget));
  buckets.run(budget);
  CHECK(near(buckets.value(), model.score(buckets.decode())));
}

}  // namespace
}  // namespace summax::testing
