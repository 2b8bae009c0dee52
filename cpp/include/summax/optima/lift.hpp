// Carries a set of assignments from a reduced model back to its source.
#pragma once

#include <vector>

#include "summax/model/reduction.hpp"
#include "summax/optima/decision_graph.hpp"

namespace summax {

inline DecisionGraph lift(const Reduction& reduction, const DecisionGraph& reduced) {
  const Model& model = reduction.model();
  const Var sources = reduction.source().variable_count();
  const auto followers = Lists<Var>::grouped(model.variable_count(), [&](auto emit) {
    for (Var source = 0; source < sources; ++source) {
      const Var variable = reduction.substitution(source).variable;
      if (variable != kNoVar) emit(variable, source);
    }
  });
  DecisionGraph graph;
  const auto spell_out = [&](Literal literal) {
    for (const Var source : followers[literal.variable]) {
      graph.set(source, reduction.substitution(source).source_state(literal.state));
    }
  };
  // A literal that stands for many is spelt out once, as a node that arcs share.
  std::vector<DecisionGraph::Node> shared(model.total_states());
  for (Var variable = 0; variable < model.variable_count(); ++variable) {
    for (State state = 0; followers[variable].size() > 1 && state < model.states(variable);
         ++state) {
      spell_out({variable, state});
      shared[model.first_state(variable) + state] = graph.close_product();
    }
  }
  const auto root = graph.graft(reduced, [&](Literal literal) {
    if (followers[literal.variable].size() > 1) {
      graph.require(shared[model.first_state(literal.variable) + literal.state]);
    } else {
      spell_out(literal);
    }
  });
  graph.close_root({&root, 1}, sources, [&](Var source) {
    const Substitution part = reduction.substitution(source);
    return part.variable == kNoVar ? part.state : kNoState;
  });
  return graph;
}

// The members of `graph`, which agree on some variable, with their labels rotated in every way.
inline DecisionGraph with_rotations(const DecisionGraph& graph, State labels) {
  DecisionGraph all;
  std::vector<DecisionGraph::Node> roots(labels);
  for (State shift = 0; shift < labels; ++shift) {
    roots[shift] = all.graft(graph, [&](Literal literal) {
      all.set(literal.variable, (literal.state + shift) % labels);
    });
  }
  for (const auto root : roots) {
    all.require(root);
    all.close_arc();
  }
  all.close_node();
  return all;
}

}  // namespace summax
