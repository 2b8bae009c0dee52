// Models large enough for the parallel loops, which must answer alike on one thread and on three.
#include "brute_force.hpp"
#include "summax/icc/icc.hpp"
#include "summax/optima/count.hpp"
#include "summax/solve/marginal_map.hpp"

using namespace summax;
using namespace summax::testing;

namespace {

template <class Ask>
void check_alike(Ask ask) {
  Budget one({.threads = 1});
  Budget three({.threads = 3});
  CHECK(ask(one) == ask(three));
}

auto claims(const Solution& solution) {
  return std::tuple(solution.assignment, solution.score, solution.bound, solution.status);
}

// `entry(random, row, column)` fills each edge's table.
template <class Entry>
Model grid(Var side, State labels, double field, bool shuffled, Entry entry) {
  Random random(side);
  Model model;
  std::vector<Var> cells(static_cast<std::size_t>(side) * side);
  for (Var& cell : cells) cell = model.add_variable(labels);
  if (shuffled) random.shuffle(cells);
  const auto join = [&](Var from, Var to) {
    const auto table = model.new_factor(std::array{cells[from], cells[to]});
    for (State at = 0; at < labels * labels; ++at)
      table[at] = entry(random, at / labels, at % labels);
  };
  for (Var cell = 0; cell < side * side; ++cell) {
    for (double& each : model.new_factor(std::array{cells[cell]}))
      each = random.uniform(-field, field);
    if ((cell + 1) % side != 0) join(cell, cell + 1);
    if (cell + side < side * side) join(cell, cell + side);
  }
  return model;
}

Model random_grid(Var side, State labels, bool shuffled = false) {
  return grid(side, labels, 0.1, shuffled,
              [](Random& random, State, State) { return random.uniform(-1, 1); });
}

std::vector<std::uint8_t> every_other(const Model& model) {
  std::vector<std::uint8_t> query(model.variable_count());
  for (std::size_t each = 0; each < query.size(); each += 2) query[each] = 1;
  return query;
}

}  // namespace

TEST(threads_find_the_same_optima) {
  for (const Model& model : {random_grid(150, 2), random_grid(150, 2, true), random_grid(32, 3)}) {
    check_alike([&](Budget& budget) {
      const OptimaResult result = all_optima(model, budget);
      CHECK(result.best.proved());
      return std::pair(claims(result.best), count(result.optima, budget));
    });
  }
  const Model small = random_grid(16, 3);
  check_alike([&](Budget& budget) {
    return claims(icc::solve(small, *icc::default_schedule(small), budget).best);
  });
}

TEST(threads_search_and_bound_alike) {
  const Model loose = random_grid(20, 6);
  check_alike([&](Budget& budget) { return claims(find_map(loose, budget, 2)); });
  const Model image = grid(
      96, 6, 1, false, [](Random&, State row, State column) { return row == column ? 0.0 : -0.5; });
  CHECK(suits_sequential_trw(image));
  check_alike([&](Budget& budget) { return claims(find_map(image, budget)); });
}

TEST(threads_sum_alike) {
  const Model model = random_grid(16, 2);
  check_alike([&](Budget& budget) {
    const SumResult sums = exact_sum(model, {.request = {.marginals = true}}, budget);
    return std::pair(sums.log_partition, sums.marginals);
  });
  const Model wide = random_grid(9, 2);
  check_alike([&](Budget& budget) {
    return claims(marginal_map(wide, every_other(wide), budget).solution);
  });
}

TEST(threads_pass_the_same_messages) {
  for (const Model& model : {random_grid(64, 2), random_lattice(4, 48, 48, 3)}) {
    for (const Rule rule : {Rule::sum_product, Rule::max_product, Rule::mixed_product}) {
      MessageOptions options;
      options.rule = rule;
      options.reweighted = rule == Rule::max_product;
      options.max_iterations = 10;
      check_alike([&](Budget& budget) {
        const MessageResult result = pass_messages(model, every_other(model), options, budget);
        return std::pair(claims(result.solution), result.beliefs);
      });
    }
  }
}
