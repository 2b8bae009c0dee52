// Random small models, and their answers by enumeration.
#pragma once

#include <array>
#include <numeric>
#include <set>

#include "check.hpp"
#include "summax/base/random.hpp"
#include "summax/model/model.hpp"
#include "summax/optima/members.hpp"

namespace summax::testing {

// Mixed sizes and arities, with repeated scopes; some seeds give ties, flat tables or hard zeros.
inline Model random_model(std::uint64_t seed, int max_arity = 3, State max_states = 3) {
  Random random(seed);
  Model model;
  std::vector<Var> variables(1 + random.below(8));
  for (Var& variable : variables) {
    variable = model.add_variable(random.below(8) == 0 ? 1 : 2 + random.below(max_states - 1));
  }
  const bool ties = random.below(2) == 0;
  const double zeros = random.below(3) == 0 ? 0.12 : 0;
  for (auto left = random.below(3 * variables.size() + 1); left > 0; --left) {
    random.shuffle(variables);
    const std::size_t arity = random.below(2) == 0 ? 2 : random.below(max_arity + 1);
    const bool flat = seed % 5 == 0 && random.below(3) == 0;
    for (double& entry :
         model.new_factor(std::span(variables).first(std::min(arity, variables.size())))) {
      entry = flat   ? static_cast<double>(left % 2)
              : ties ? random.below(3) - 1
                     : random.uniform(-1, 1);
      if (random.uniform() < zeros) entry = kForbidden;
    }
  }
  return model;
}

// Adds tables from 1e-18 to 1e18: penalties, some of them always paid, and rewards that cancel.
inline Model with_extremes(Model model, std::uint64_t seed) {
  Random random(seed, 2);
  for (int left = 1 + random.below(3); left > 0 && model.factor_count() > 0; --left) {
    const auto old = model.scope(random.below(model.factor_count()));
    const std::vector<Var> scope(old.begin(), old.end());
    const double size = std::array{0x1p-60, 1e7, 1e12, 1e15, 1e18}[random.below(5)];
    std::vector<double> table(model.table_size(scope));
    for (double& entry : table) entry = -size * random.below(2);
    model.add_factor(scope, table);
    const int kind = random.below(3);
    for (double& entry : table) entry = kind == 1 ? -entry : -size - entry;
    if (kind > 0) model.add_factor(scope, table);
  }
  return model;
}

// Has diagonals, so that there are triangles as well as squares.
inline Model random_lattice(std::uint64_t seed, Var height, Var width, State labels) {
  Random random(seed);
  Model model;
  for (Var cell = 0; cell < height * width; ++cell) model.add_variable(labels);
  const double step = std::array{0.0, 1.0, 0.1}[seed % 3];
  const double zeros = seed % 4 == 0 ? 0.03 : 0;
  const auto add = [&](std::vector<Var> scope) {
    random.shuffle(scope);
    for (double& entry : model.new_factor(scope)) {
      entry = step == 0 ? random.uniform(-1, 1) : step * (random.below(7) - 3);
      if (random.uniform() < zeros) entry = kForbidden;
    }
  };
  for (Var cell = 0; cell < height * width; ++cell) {
    const bool right = (cell + 1) % width != 0;
    const bool down = cell + width < height * width;
    if (right) add({cell, cell + 1});
    if (down) add({cell, cell + width});
    if (right && down && random.below(5) == 0) add({cell, cell + width + 1});
    if (right && random.below(10) == 0) add({cell, cell + 1});
    if (random.below(4) == 0) add({cell});
  }
  return model;
}

template <class Visit>
void for_each_assignment(const Model& model, Visit visit) {
  Assignment assignment(model.variable_count(), 0);
  for (Var carry = 0; carry >= 0;) {
    visit(std::as_const(assignment));
    carry = model.variable_count() - 1;
    while (carry >= 0 && ++assignment[carry] == model.states(carry)) assignment[carry--] = 0;
  }
}

// A possible assignment's score in units of 2^-60, of which the entries drawn here are multiples.
__extension__ using Exact = __int128;
inline Exact exact_score(const Model& model, const Assignment& assignment) {
  Exact total = 0;
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    total += static_cast<Exact>(model.entry(id, assignment) * 0x1p60);
  }
  return total;
}
inline double rounded(Exact score) { return static_cast<double>(score) * 0x1p-60; }

struct Truth {
  double best = kForbidden;
  double log_partition = kForbidden;
  std::set<Assignment> optima;
  std::set<Assignment> exact_optima;  // without those that only rounding sets apart
};

inline Truth brute_force(const Model& model) {
  std::vector<std::pair<Exact, Assignment>> possible;
  for_each_assignment(model, [&](const Assignment& assignment) {
    if (model.score(assignment) > kForbidden)
      possible.emplace_back(exact_score(model, assignment), assignment);
  });
  Truth truth;
  if (possible.empty()) return truth;
  const Exact best = std::ranges::max(possible).first;
  double total = 0;
  for (const auto& [score, assignment] : possible) {
    total += std::exp(rounded(score - best));
    if (rounded(best - score) < 1e-12) truth.optima.insert(assignment);
    if (score == best) truth.exact_optima.insert(assignment);
  }
  truth.best = rounded(best);
  truth.log_partition = truth.best + std::log(total);
  return truth;
}

inline std::set<Assignment> members(const Model& model, const DecisionGraph& graph) {
  std::set<Assignment> all;
  Assignment assignment(model.variable_count());
  for (Cursor cursor(graph); cursor.next(assignment);) CHECK(all.insert(assignment).second);
  return all;
}

// Whatever `result` claims of the model must be so.
inline void check_claims(const Model& model, const Truth& truth, const OptimaResult& result,
                         bool all) {
  const Solution& best = result.best;
  CHECK(!best.possible() || best.score == model.score(best.assignment));
  if (!best.proved()) return CHECK(best.bound >= truth.best && result.optima.empty());
  CHECK(best.possible() ? truth.optima.contains(best.assignment) : truth.optima.empty());
  if (!all) return;
  const std::set<Assignment> found = members(model, result.optima);
  CHECK(std::ranges::includes(found, truth.exact_optima));
  CHECK(std::ranges::includes(truth.optima, found));
}

}  // namespace summax::testing
