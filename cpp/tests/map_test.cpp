// Each route to a proof, forced on models that "auto" would simply eliminate.
#include "summax/solve/map.hpp"

#include "brute_force.hpp"
#include "check.hpp"
#include "summax/optima/count.hpp"
#include "summax/optima/members.hpp"
#include "summax/solve/named.hpp"

using namespace summax;
using namespace summax::testing;

namespace {

DecisionGraph only(const Assignment& states) {
  DecisionGraph graph;
  graph.close_root({}, std::ssize(states), [&](Var variable) { return states[variable]; });
  return graph;
}

constexpr Goal kAll{.all = true};

// Whatever `solve(model, goal, budget)` proves must be the truth, and it must prove something.
template <class Solve>
void agrees_with_brute_force(int max_arity, State max_states, Solve solve) {
  int proofs = 0;
  for (int seed = 0; seed < 1500; ++seed) {
    Model model = random_model(seed, max_arity, max_states);
    if (seed % 2 == 1) model = with_extremes(std::move(model), seed);
    if (!is_connected(model)) continue;
    const Truth truth = brute_force(model);
    for (const Goal& goal : {Goal{}, kAll}) {
      Budget budget({.threads = 1});
      const OptimaResult result = solve(model, goal, budget);
      check_claims(model, truth, result, goal.all);
      proofs += result.best.proved() ? 1 : 0;
    }
  }
  CHECK(proofs > 100);
}

template <class Solve>
void agrees_with_elimination(int seeds, Var side, State labels, Solve solve) {
  for (int seed = 0; seed < seeds; ++seed) {
    const Model model = random_lattice(seed, side, side + 2, labels);
    Budget budget({.threads = 2});
    const OptimaResult truth = maximise_by_elimination(model, kAll, budget);
    const OptimaResult one = solve(model, Goal{}, budget);
    CHECK(one.best.proved() && near(one.best.score, truth.best.score));
    const OptimaResult all = solve(model, kAll, budget);
    CHECK(all.best.proved() && count(all.optima, budget) == count(truth.optima, budget));
    if (all.optima.empty()) continue;
    Assignment draw(model.variable_count());
    Random random(seed);
    for (int left = 5; left > 0; --left) {
      Sampler(all.optima).draw(random, draw);
      CHECK(contains(truth.optima, draw));
    }
  }
}

OptimaResult by_islands(const Model& model, const Goal& goal, Budget& budget) {
  const FactorGraph graph(model);
  const Terms terms(graph);
  Dual dual(terms, budget);
  Ascent ascent(dual, budget);
  // The proof must hold for poor messages too.
  ascent.tighten(SIZE_MAX);
  for (int sweep = 0; sweep < model.factor_count() % 12; ++sweep) {
    ascent.sweep_variables(Spread::even);
    ascent.sweep_cycles(1.3F);
  }
  ascent.refocus();
  const Assignment decoded = ascent.decode();
  const Certificate certificate(dual, decoded, goal.ties, budget);
  Islands islands(dual, certificate, decoded, goal, SIZE_MAX, budget);
  const auto eliminate = [](const Model& part, const Assignment&, const Goal& wanted, Budget& own) {
    return maximise_by_elimination(part, wanted, own);
  };
  const bool closed = islands.close({eliminate});
  CHECK(closed != islands.impossible());
  if (!closed) return infeasible();
  CHECK(certificate.bound().value >= model.score(islands.assignment()));
  return proved_optima(model, goal.all ? islands.optima() : only(islands.assignment()));
}

template <class Run>
OptimaResult by_stage(const Model& model, const Goal& goal, Budget& budget, Run run) {
  Workspace<Map> work(model, goal, Assignment(model.variable_count(), 0), budget,
                      {stages::kMap, 3, SIZE_MAX});
  run(work, Round{1, 3, 1e9, 1e9});
  work.finished();
  work.stop(Status::stalled);
  return work.take();
}

OptimaResult by_beam(const Model& model, const Goal& goal, Budget& budget) {
  return by_stage(model, goal, budget, [&](Workspace<Map>& work, const Round&) {
    const Order order = find_order(model, {}, budget);
    Buckets buckets(model, order, {.max_table = model.variable_count() < 9 ? 4.0 : 100.0});
    buckets.run(budget);
    for (std::size_t width = 1; width < 1000000 && !work.finished(); width *= 4) {
      stages::search_by_beam(work, model, order, BucketPlan(model, order), buckets, width);
    }
  });
}

// Runs the stages in turn, until one of them finishes.
template <auto... kStages>
OptimaResult by(const Model& model, const Goal& goal, Budget& budget) {
  return by_stage(model, goal, budget, [](Workspace<Map>& work, const Round& round) {
    ((work.finished() ? void() : kStages(work, round)), ...);
  });
}
constexpr auto by_cuts = by<stages::cuts, stages::rins, stages::contraction>;
constexpr auto by_pruning = by<stages::dual_ascent, stages::pruning>;
constexpr auto by_backtracking = by<stages::backtracking>;
constexpr auto by_dominance = by<stages::arc_consistency<Map>, stages::dominance,
                                 stages::restriction<Numbering::compact, Map>>;

OptimaResult by_all_stages(const Model& model, const Goal& goal, Budget& budget) {
  const auto rounds = std::ranges::find(stages::kMap, When::start, &Stage<Map>::when);
  return drive<Map>({model,
                     goal,
                     Assignment(model.variable_count(), 0),
                     budget,
                     {{rounds, std::end(stages::kMap)}}});
}

}  // namespace

TEST(islands_equal_brute_force) { agrees_with_brute_force(3, 3, by_islands); }
TEST(beam_equals_brute_force) { agrees_with_brute_force(3, 3, by_beam); }
TEST(cut_contraction_equals_brute_force) { agrees_with_brute_force(2, 2, by_cuts); }
TEST(backtracking_equals_brute_force) { agrees_with_brute_force(3, 3, by_backtracking); }
TEST(dominance_equals_brute_force) { agrees_with_brute_force(2, 5, by_dominance); }
TEST(state_pruning_equals_brute_force) { agrees_with_brute_force(3, 3, by_pruning); }

TEST(all_stages_equal_brute_force) { agrees_with_brute_force(3, 3, by_all_stages); }

TEST(islands_equal_elimination) {
  for (const State labels : {2, 3, 5})
    agrees_with_elimination(12, 14 / labels + 1, labels, by_islands);
}
TEST(beam_equals_elimination) { agrees_with_elimination(12, 5, 3, by_beam); }
TEST(all_stages_equal_elimination) {
  for (const State labels : {2, 3}) agrees_with_elimination(12, 18 / labels, labels, by_all_stages);
}

TEST(natural_numbers_carry) {
  Natural power(1);
  for (int times = 0; times < 4; ++times) power = power * Natural(~0ULL);
  power += Natural(~0ULL);
  CHECK(std::ranges::equal(power.limbs(), std::array{0ULL, ~0ULL - 2, 5ULL, ~0ULL - 3}));
}
