// One connected part of a model, with what ICC looks up about it. Its variables are renumbered
// from 0, and each has at least two states.
#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "summax/base/budget.hpp"
#include "summax/base/lists.hpp"
#include "summax/icc/orbits.hpp"
#include "summax/icc/packing.hpp"
#include "summax/model/factor_graph.hpp"
#include "summax/model/measure.hpp"

namespace summax::icc {

// A factor with the extremes of its table.
struct Term {
  Factor factor;
  double highest;
  double magnitude;  // of its finite entries
  bool hard;         // it forbids something
};

void for_each_term(const Model& model, auto visit) {
  const auto measure = [](const Factor& table) {
    return Term{table, best_entry(table), largest_size(table), has_hard_zero(table)};
  };
  for_each_measured(model, measure, [&](const Factor& factor, const Term& term, double scale) {
    visit(Term{factor, scale * term.highest, scale * term.magnitude, term.hard});
  });
}

struct Component {
  Component(Model part, std::span<const Var> sources, TieRule tie_rule, Budget& run)
      : model(std::move(part)), originals(sources), ties(tie_rule), budget(run) {
    terms.reserve(model.factor_count());
    for_each_term(model, [&](const Term& term) { hard = terms.emplace_back(term).hard || hard; });
  }
  Component(const Component&) = delete;

  [[nodiscard]] Var size() const { return model.variable_count(); }

  [[nodiscard]] bool within(std::span<const Var> variables, const VariableSet& set) const {
    return std::ranges::all_of(variables, [&](Var each) { return set.contains(packing[each]); });
  }

  // The variables of `window` that have no neighbour outside it, among `candidates`.
  [[nodiscard]] VariableSet enclosed(const VariableSet& candidates,
                                     const VariableSet& window) const {
    std::vector<Var> found;
    packing.for_each(candidates, [&](Var variable) {
      if (within(neighbours[variable], window)) found.push_back(variable);
    });
    return packing.set_of(found);
  }

  // The factors that hold a variable of `set`, in rising order.
  [[nodiscard]] std::vector<FactorId> touching(const VariableSet& set) const {
    std::vector<Var> variables;
    packing.for_each(set, [&](Var variable) { variables.push_back(variable); });
    return graph.factors_around(variables);
  }

  Model model;
  std::span<const Var> originals;  // each variable's number in the whole model
  TieRule ties;
  Budget& budget;
  FactorGraph graph{model};
  Lists<Var> neighbours = graph.neighbours().sorted();
  Packing packing{model, neighbours};
  Orbits orbits{model};
  std::vector<Term> terms;
  bool hard = false;  // some factor is
};

}  // namespace summax::icc
