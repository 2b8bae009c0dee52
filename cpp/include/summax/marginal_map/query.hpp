// Marginal MAP asks for the states of the query that maximise the sum over the other variables.
// Assignments here cover every variable, but only the query's states have a meaning.
#pragma once

#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "summax/eliminate/buckets.hpp"
#include "summax/model/condition.hpp"
#include "summax/model/measure.hpp"

namespace summax {

// By variable: nonzero if it is maximised, and zero if it is summed.
using Query = std::span<const std::uint8_t>;

struct MarginalMapResult {
  Solution solution;
  bool score_exact = true;      // false where the sum was out of reach, and so is estimated
  std::vector<double> beliefs;  // a message-passing method's own, by Model::first_state
};

namespace marginal {

struct Problem {
  Model model;
  std::vector<std::uint8_t> query;
};

// Those with a choice of states, since a variable with one state is neither maximised nor summed.
inline std::vector<Var> variables_where(const Model& model, Query query, bool maximised) {
  std::vector<Var> variables = numbers_below(model.variable_count());
  std::erase_if(variables, [&](Var each) {
    return (query[each] != 0) != maximised || model.states(each) == 1;
  });
  return variables;
}

// How far two ways of computing one score may differ. Each log of a sum adds an absolute error, and
// so do the positive entries, which negative ones of the same size may have cancelled.
class Allowance {
 public:
  explicit Allowance(const Model& model) {
    const auto reward = [](const Factor& table) { return std::max(best_entry(table), 0.0); };
    magnitude_ = model.variable_count() + 2 * sum_measured(model, reward).value();
  }

  double operator()(double score) const {
    return std::isfinite(score) ? 16 * kEpsilon * (std::abs(score) + magnitude_) : 0;
  }
  [[nodiscard]] Bound bound(double computed) const {
    return Bound::above(computed, (*this)(computed));
  }

 private:
  double magnitude_;
};

// The model of the summed variables, with the query held at `assignment`.
inline Model given_query(const Model& model, Query query, Assignment assignment, Budget& budget) {
  for (Var variable = 0; variable < model.variable_count(); ++variable) {
    if (query[variable] == 0) assignment[variable] = kNoState;
  }
  return observe(model, assignment, &budget);
}

inline std::vector<double> weights_of(Query query) {
  return list_over(query, [](auto maximised) { return maximised == 0 ? 1.0 : 0.0; });
}

// `order` must hold the query last.
inline Buckets sum_then_max(const Model& model, Query query, const Order& order,
                            double max_table = kInfinity) {
  return {model, order, {.weights = weights_of(query), .max_table = max_table}};
}

}  // namespace marginal
}  // namespace summax
