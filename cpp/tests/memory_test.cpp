// Makes each request for memory fail in turn, in every question. What is left must be true.
#include <functional>

#include "query_case.hpp"
#include "settings.hpp"
#include "summax/icc/icc.hpp"
#include "summax/solve/marginal_map.hpp"
#include "summax/solve/named.hpp"
#include "summax/solve/named_marginal_map.hpp"

using namespace summax;
using namespace summax::testing;

namespace {

constexpr RoundLimit kFewRounds = 2;

Model clique(std::uint64_t seed, Var size, bool symmetric) {
  Random random(seed);
  Model model;
  for (Var variable = 0; variable < size; ++variable) {
    model.add_variable(2);
    for (Var other = 0; other < variable; ++other) {
      const auto table = model.new_factor(std::array{other, variable});
      for (double& entry : table) entry = symmetric ? random.below(3) - 1 : random.uniform(-1, 1);
      if (symmetric) std::tie(table[2], table[3]) = std::pair(table[1], table[0]);
    }
  }
  return model;
}

Model potts_image(std::uint64_t seed) {
  const Model lattice = random_lattice(seed, 2, 3, 4);
  Model model = lattice.without_factors();
  for (FactorId id = 0; id < lattice.factor_count(); ++id) {
    const auto table = model.new_factor(lattice.scope(id));
    for (std::size_t at = 0; at < table.size(); ++at) {
      table[at] = table.size() == 4 ? lattice.factor(id)[at] : at % 5 == 0 ? 0 : -0.5;
    }
  }
  return model;
}

std::vector<Model> models() {
  std::vector<Model> all{clique(0, 14, false), clique(1, 10, true), potts_image(3)};
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    all.push_back(seed % 2 == 0 ? random_lattice(seed / 2, 3, 4, 2)
                                : random_lattice(seed / 2, 2, 4, 3));
    all.push_back(random_model(seed, 3, 4));
    all.push_back(with_extremes(random_model(seed), seed));
  }
  return all;
}

// Runs `ask` with its first request refused, then its second, and so on to its last; and again with
// every request refused from that one on.
void refuse_each(const std::function<void(Budget&)>& ask, double bytes = 1e9) {
  for (const bool onwards : {false, true}) {
    for (std::int64_t refused = 0, requests = 1; refused < requests; ++refused) {
      requests = 0;
      const auto grants = [&](double) {
        return onwards ? requests++ < refused : requests++ != refused;
      };
      Budget budget({.bytes = bytes, .threads = 1, .grants = grants});
      try {
        ask(budget);
      } catch (const LimitReached& limit) {
        CHECK(limit.status == Status::memory_limit);
      }
      CHECK(std::abs(budget.memory_left() - bytes) < 1e-3);
    }
  }
}

MessageOptions few_sweeps(Rule rule, bool reweighted) {
  MessageOptions options;
  options.rule = rule;
  options.reweighted = reweighted;
  options.max_iterations = 20;
  return options;
}

}  // namespace

TEST(maximising_survives_each_refusal_of_memory) {
  for (const Model& model : models()) {
    const Truth truth = brute_force(model);
    const Assignment start(model.variable_count(), 0);
    for (const Goal goal : {Goal{}, Goal{.all = true}}) {
      const auto each = [&](auto solve, double bytes = 1e9) {
        refuse_each([&](Budget& budget) { check_claims(model, truth, solve(budget), goal.all); },
                    bytes);
      };
      // The smaller limit rules out the early elimination.
      for (const double bytes : {1e9, 37564.0}) {
        each([&](Budget& budget) { return maximise(model, start, goal, kFewRounds, budget); },
             bytes);
      }
      each([&](Budget& budget) { return maximise_by_elimination(model, goal, budget); });
      if (!is_connected(model)) continue;
      each([&](Budget& budget) {
        budget.parameters().set("quick_elimination", 0);
        return maximise(model, start, goal, kFewRounds, budget);
      });
    }
    const auto each = [&](auto solve) {
      refuse_each([&](Budget& budget) { check_claims(model, truth, {solve(budget), {}}, false); });
    };
    each([&](Budget& budget) { return find_map(model, budget, kFewRounds); });
    each([&](Budget& budget) { return find_map_by_mplp(model, {.max_iterations = 300}, budget); });
    for (const bool reweighted : {false, true}) {
      const MessageOptions options = few_sweeps(Rule::max_product, reweighted);
      each([&](Budget& budget) { return pass_messages(model, {}, options, budget).solution; });
    }
    refuse_each([&](Budget& budget) {
      check_claims(model, truth, icc::solve(model, *icc::default_schedule(model), budget), true);
    });
  }
}

TEST(sums_survive_each_refusal_of_memory) {
  for (const Model& model : models()) {
    const double truth = brute_force(model).log_partition;
    for (const bool marginals : {false, true}) {
      Budget plenty;
      const SumOptions options{.request = {.marginals = marginals}};
      const SumResult whole = exact_sum(model, options, plenty);
      refuse_each([&](Budget& budget) {
        const SumResult result = exact_sum(model, options, budget);
        CHECK(near(result.log_partition, truth, result.doubt + rounding_at(truth)));
        CHECK(std::ranges::equal(result.marginals, whole.marginals,
                                 [](double one, double other) { return near(one, other); }));
      });
    }
    for (const bool reweighted : {false, true}) {
      refuse_each([&](Budget& budget) {
        const auto result =
            pass_messages(model, {}, few_sweeps(Rule::sum_product, reweighted), budget);
        CHECK(result.bound >= truth - rounding_at(truth));
      });
    }
  }
}

TEST(marginal_map_survives_each_refusal_of_memory) {
  std::uint64_t seed = 0;
  for (Model& source : models()) {
    const QueryCase test(std::move(source), ++seed);
    const Model& model = test.model;
    const auto each = [&](auto solve) {
      refuse_each([&](Budget& budget) { test.check_claims(solve(budget)); });
    };
    each([&](Budget& budget) { return marginal_map(model, test.query, budget); });
    each([&](Budget& budget) { return marginal_map_by_elimination(model, test.query, budget); });
    each([&](Budget& budget) {
      return marginal_map_by_em(model, test.query, few_sweeps(Rule::sum_product, false), true,
                                budget);
    });
    for (const Rule rule :
         {Rule::sum_product, Rule::max_product, Rule::hybrid, Rule::mixed_product}) {
      each([&](Budget& budget) {
        return marginal_map_by_messages(model, test.query, few_sweeps(rule, seed % 2 == 0), true,
                                        budget);
      });
    }
    if (has_large_entries(model)) continue;
    each([&](Budget& budget) {
      budget.parameters() = without_elimination().parameters;
      budget.parameters().set("rounds.largest_work", 1e7);
      return marginal::solve_or_prune(model, test.query, budget);
    });
  }
}

TEST(threads_never_pass_the_memory_limit_together) {
  Budget budget({.bytes = 100, .threads = 4});
  std::atomic<int> holders{0};
  parallel_for(budget, 20000, [&](std::size_t) {
    try {
      const auto memory = budget.reserve(60);
      CHECK(++holders == 1);
      --holders;
    } catch (const LimitReached&) {
      CHECK(budget.memory_left() >= 40);
    }
  });
}

TEST(a_subproblem_has_the_same_memory_at_any_thread_count) {
  for (const int threads : {1, 4}) {
    for (const auto& [wanted, share] : {std::pair{1.0, 100.0}, {300.0, 400.0}, {1e9, 800.0}}) {
      Budget budget({.bytes = 800, .threads = threads});
      parallel_subproblems(budget, 8, wanted, [&, share = share](std::size_t, Budget& own) {
        CHECK(own.memory_left() == share);
        const auto memory = own.reserve(share);
      });
    }
  }
}
