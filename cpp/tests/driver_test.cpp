// The driver under any settings, its statistics, and the check against a known optimum.
#include "query_case.hpp"
#include "settings.hpp"
#include "summax/eliminate/sum.hpp"
#include "summax/solve/marginal_map.hpp"
#include "summax/solve/named.hpp"

using namespace summax;
using namespace summax::testing;

namespace {

// Potts edges, with a field or else with labels that rotate.
Model potts(std::uint64_t seed, State labels, bool field) {
  const Model lattice = random_lattice(seed, 2, labels > 2 ? 3 : 5, labels);
  Model model = lattice.without_factors();
  for (FactorId id = 0; id < lattice.factor_count(); ++id) {
    const Factor factor = lattice.factor(id);
    if (factor.arity() == 1 && !field) continue;
    const double unequal = field ? -0.5 : std::max(factor[0], -2.0);
    const auto table = model.new_factor(factor.scope);
    for (State at = 0; at < std::ssize(table); ++at)
      table[at] = factor.arity() == 1 ? factor[at] : at % (labels + 1) == 0 ? 0 : unequal;
  }
  return model;
}

Model varied_model(std::uint64_t seed) {
  switch (seed % 7) {
    case 0:
      return random_lattice(seed, 3, 4, 2);
    case 1:
      return potts(seed, seed % 3 == 0 ? 4 : 2, seed % 4 < 2);
    case 2:
      return random_model(seed, 2, 2);
    case 3:
    case 4:
      return with_extremes(random_model(seed), seed);
    default:
      return random_model(seed, 3, 4);
  }
}

Model shuffled(const Model& model, std::uint64_t seed) {
  std::vector<Var> order(model.variable_count());
  std::iota(order.begin(), order.end(), 0);
  Random(seed).shuffle(order);
  Budget budget;
  Reduction reduction(model, budget);
  for (const Var variable : order) reduction.keep(variable);
  reduction.finish();
  return reduction.model();
}

// Each variable depends on all before it, and its rows are rounded to two decimals.
Model rounded_network(std::uint64_t seed) {
  Random random(seed);
  Model model;
  for (std::vector<Var> scope; scope.size() < 9;) {
    scope.push_back(model.add_variable(3));
    const auto table = model.new_factor(scope, {Precision::float64, true});
    for (std::size_t row = 0; row < table.size(); row += 3) {
      const std::array weights{random.uniform(), random.uniform(), 0.5};
      for (int at = 0; at < 3; ++at)
        table[row + at] =
            std::log(std::round(100 * weights[at] / (weights[0] + weights[1] + 0.5)) / 100);
    }
  }
  return model;
}

// Past the end if it did not run.
std::ptrdiff_t turn_of(std::string_view stage, const Budget& budget) {
  const auto& rows = budget.statistics();
  return std::ranges::find(rows, stage, &StageCounts::name) - rows.begin();
}

template <class Run>
bool is_stopped(Run run) {
  try {
    run();
  } catch (const std::logic_error&) {
    return true;
  }
  return false;
}

}  // namespace

TEST(no_setting_makes_a_maximum_false) {
  std::set<std::string_view> ran;
  // Too large to enumerate, but only there do islands and renumbering matter.
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const Model model = shuffled(random_lattice(seed, 50, 2, 2 + seed % 2), seed);
    Budget budget(drawn_limits(seed));
    Budget plain;
    const OptimaResult truth = maximise_by_elimination(model, {.all = true}, plain);
    if (truth.best.possible()) budget.known = {truth.best.score, truth.best.assignment};
    const OptimaResult result = all_optima(model, budget);
    CHECK(result.best.bound >= truth.best.score - 1e-9);
    CHECK(!result.best.proved() || count(result.optima, plain) == count(truth.optima, plain));
    for (const StageCounts& row : budget.statistics()) ran.insert(row.name);
  }
  for (std::uint64_t seed = 0; seed < 1500; ++seed) {
    const Model model = varied_model(seed);
    const Truth truth = brute_force(model);
    for (const bool all : {false, true}) {
      Budget budget(drawn_limits(seed));
      if (truth.best > kForbidden) budget.known = {truth.best, *truth.exact_optima.rbegin()};
      check_claims(model, truth,
                   all ? all_optima(model, budget) : OptimaResult{find_map(model, budget), {}},
                   all);
      for (const StageCounts& row : budget.statistics()) {
        CHECK(budget[*Parameter::all().at(row.name)] == 1);
        ran.insert(row.name);
      }
    }
  }
  for (const Stage<Map>& stage : stages::kMap)
    check(ran.contains(stage.on.name), stage.on.name.data());
}

TEST(no_setting_makes_marginal_map_false) {
  std::set<std::string_view> ran{"rounded_rows"};
  for (std::uint64_t seed = 0; seed < 700; ++seed) {
    const QueryCase test(varied_model(seed), seed);
    Budget budget(drawn_limits(seed));
    if (test.best > kForbidden) budget.known = {test.best};
    test.check_claims(marginal_map(test.model, test.query, budget));
    for (const StageCounts& row : budget.statistics()) ran.insert(row.name);
  }
  for (const auto& stage : marginal::stages::kMarginalMap)
    check(ran.contains(stage.on.name), stage.on.name.data());
}

TEST(the_rounds_of_marginal_map_prove_the_enumerated_optimum) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const QueryCase test(random_model(seed), seed);
    Budget budget(without_elimination(2));
    if (!marginal::variables_where(test.model, test.query, false).empty())
      test.check_optimum(marginal_map(test.model, test.query, budget).solution);
  }
}

TEST(marginal_map_on_rounded_rows_still_bounds_the_network_as_written) {
  int pruned = 0;
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    const QueryCase test(rounded_network(seed), seed);
    Limits limits = without_elimination();
    limits.parameters.set("marginal.exact_work", 0);
    limits.parameters.set("marginal.first_work", 1e3);
    limits.parameters.set("marginal.largest_work", 1e4);
    Budget budget(limits);
    test.check_claims(marginal_map(test.model, test.query, budget));
    pruned +=
        turn_of("rounded_rows", budget) < turn_of("first_start", budget) && test.query[8] == 0;
  }
  CHECK(pruned > 0);
}

TEST(marginal_map_stays_true_when_it_is_simplified_in_a_later_round) {
  int late = 0;
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const QueryCase test(varied_model(seed), seed);
    Budget budget(limits_with({{"elimination", 0},
                               {"mini_buckets", 0},
                               {"marginal.first_work", 1e2},
                               {"marginal.largest_work", 1e4},
                               {"simplification.work_per_byte", 0.3}}));
    if (test.best > kForbidden) budget.known = {test.best};
    test.check_claims(marginal_map(test.model, test.query, budget));
    const auto turn = turn_of("simplification", budget);
    late += turn_of("first_start", budget) < turn && turn < std::ssize(budget.statistics());
  }
  CHECK(late > 20);
}

// Every triangle of a fan is frustrated, and passes through its hub.
TEST(later_rounds_tighten_the_cycles_through_a_hub) {
  Model fan;
  for (Var each = 0; each < 12; ++each) fan.add_variable(2);
  const std::array<double, 4> differ{0, 1, 1, 0};
  for (Var each = 1; each < 12; ++each) {
    fan.add_factor(std::array{0, each}, differ);
    if (each > 1) fan.add_factor(std::array{each - 1, each}, differ);
  }
  Limits limits = limits_with({{"dual.degree", 4}, {"rounds.largest_work", 1e7}});
  for (const auto& [name, row] : Parameter::all()) {
    if (row->is_switch)
      limits.parameters.set(std::string(name),
                            name == "dual" || name == "tightening" || name == "annealing");
  }
  Budget budget(limits);
  const Solution best = find_map(fan, budget);
  CHECK(best.proved() && best.score == brute_force(fan).best);
  CHECK(budget.statistics().at(turn_of("tightening", budget)).bound_gain > 1);
}

// With no elimination to fall back on, a proof must be true or be given up.
TEST(the_rounds_of_marginal_map_claim_only_the_truth_beside_extreme_entries) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    const QueryCase test(with_extremes(random_model(seed), seed), seed);
    Limits limits = without_elimination();
    limits.parameters.set("map_start", 0);
    Budget budget(limits);
    const auto solve = [&](const Model& model, Budget& own) {
      return marginal::solve_or_prune(model, test.query, own);
    };
    test.check_claims(marginal::beside_large_entries(test.model, test.query, 0, budget, solve));
  }
}

TEST(no_setting_makes_messages_false) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    const Model model = varied_model(seed);
    const Truth truth = brute_force(model);
    for (const Rule rule : {Rule::sum_product, Rule::max_product}) {
      Budget budget(drawn_limits(seed));
      MessageOptions options;
      options.rule = rule;
      options.reweighted = true;
      options.max_iterations = 30;
      const MessageResult result = pass_messages(model, {}, options, budget);
      CHECK(result.bound >= truth.log_partition - rounding_at(truth.log_partition) ||
            rule == Rule::max_product);
      if (rule == Rule::max_product) check_claims(model, truth, {result.solution, {}}, false);
    }
  }
}

TEST(no_setting_makes_a_sum_false) {
  for (std::uint64_t seed = 0; seed < 700; ++seed) {
    const Model model = varied_model(seed);
    const SumOptions options{.request = {.marginals = seed % 2 == 0}};
    Budget usual;
    Budget budget(drawn_limits(seed));
    try {
      const SumResult result = exact_sum(model, options, budget);
      const double truth = brute_force(model).log_partition;
      CHECK(near(result.log_partition, truth, rounding_at(truth)));
      CHECK(truth == kForbidden ||
            std::ranges::equal(result.marginals, exact_sum(model, options, usual).marginals,
                               [](double one, double other) { return near(one, other); }));
    } catch (const LimitReached&) {
      CHECK(budget[*Parameter::all().at("elimination")] == 0);
    }
  }
}

TEST(the_gains_of_the_stages_add_up_to_the_trace) {
  const Model model = random_lattice(3, 9, 9, 4);
  Budget budget(without_elimination());
  const Solution best = find_map(model, budget);
  double score = model.score(Assignment(model.variable_count(), 0));
  double bound = trivial_bound(model);
  for (const StageCounts& row : budget.statistics()) {
    CHECK(row.calls > 0 && row.work <= budget.work());
    score += row.score_gain;
    bound -= row.bound_gain;
  }
  CHECK(best.proved() && near(score, best.score) && near(bound, best.bound, 1e-6));
}

TEST(a_stage_that_cuts_off_the_known_optimum_is_stopped) {
  const Model model = random_lattice(3, 2, 3, 3);
  const Truth truth = brute_force(model);
  const Assignment optimum = *truth.optima.begin();
  static const Stage<Map> kFaulty[] = {
      {When::start,
       {"dual"},
       [](Workspace<Map>& work, const Round&) { work.best().at_most({work.best().score()}); }},
      {When::start, {"dual"}, [](Workspace<Map>& work, const Round&) { work.best().prove(); }},
      {When::start, {"dual"}, [](Workspace<Map>& work, const Round&) {
         work.hand_over(
             *restricted(work.model, 0, work.budget, [](Var, State state) { return state == 0; }));
       }}};
  for (const Stage<Map>& stage : kFaulty) {
    Budget budget;
    budget.known = {truth.best, optimum};
    CHECK(is_stopped(
        [&] { drive<Map>({model, {}, Assignment(optimum.size(), 0), budget, {{&stage, 1}, 0}}); }));
  }
}

TEST(unknown_parameters_and_values_out_of_range_are_refused) {
  CHECK(is_stopped([] { limits_with({{"anealing", 0}}); }));
  CHECK(is_stopped([] { limits_with({{"rounds.growth", 1}}); }));
  for (const auto& [name, row] : Parameter::all())
    CHECK(!row->help.empty() && row->lowest <= row->standard && row->standard <= row->highest);
}
