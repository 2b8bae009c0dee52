// What a run that is cut short can still say about a component: a bound, and a fair assignment.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "summax/base/accurate_sum.hpp"
#include "summax/icc/row_table.hpp"
#include "summax/model/scale.hpp"

namespace summax::icc {

// Takes tables whose interiors share no factor, and writes each one's best row into `assignment`,
// which is over the whole model. Returns how far their best scores lie below those factors' maxima.
inline double adopt_best_rows(const Component& component, std::span<const Table> tables,
                              std::span<State> assignment) {
  std::vector<bool> taken(component.size());  // in an adopted interior or its boundary
  AccurateSum shortfall;
  for (const Table& table : tables) {
    bool apart = true;
    for (const auto part : table.interior.parts()) {
      if (!apart) break;
      component.packing.for_each(part, [&](Var variable) { apart = apart && !taken[variable]; });
    }
    if (!apart) continue;
    const auto best = std::ranges::max_element(table.scores);
    const Word* row = table.row(static_cast<Row>(best - table.scores.begin()));
    component.packing.for_each(table.interior | table.boundary, [&](Var variable) {
      taken[variable] = true;
      assignment[component.originals[variable]] =
          table.variables.state(row, component.packing[variable]);
    });
    AccurateSum gap;
    for (const FactorId id : component.touching(table.interior)) gap += component.terms[id].highest;
    gap += -*best;
    shortfall += std::max(gap.value() - 2 * table.uncertainty.arithmetic(), 0.0);
  }
  return shortfall.value();
}

// Iterated conditional modes.
inline void climb(const FactorGraph& graph, std::span<State> assignment) {
  const Model& model = graph.model();
  // The budget has run out by now, so the work is fixed: about this many lookups.
  double lookups = 4e6;
  for (bool moved = true; moved;) {
    moved = false;
    for (Var variable = 0; variable < model.variable_count(); ++variable) {
      lookups -=
          model.states(variable) * static_cast<double>(1 + graph.factors_of(variable).size());
      if (lookups < 0) return;
      const auto merit = [&](State state) {
        assignment[variable] = state;
        Merit total;
        for (const FactorId id : graph.factors_of(variable)) total.add(model.entry(id, assignment));
        return total;
      };
      State choice = assignment[variable];
      auto best = merit(choice);
      for (State state = 0; state < model.states(variable); ++state) {
        if (const auto other = merit(state); other > best) {
          best = other;
          choice = state;
          moved = true;
        }
      }
      assignment[variable] = choice;
    }
  }
}

}  // namespace summax::icc
