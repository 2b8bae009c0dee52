// Reductions of a model. Those that a bound justifies keep `incumbent` and all that can reach
// `cutoff`. Each is made only if it removes at least the share `worth` of the model's states.
#pragma once

#include <optional>
#include <vector>

#include "summax/dual/cut_dual.hpp"
#include "summax/model/domains.hpp"
#include "summax/model/reduction.hpp"
#include "summax/optima/goal.hpp"
#include "summax/presolve/dominance.hpp"

namespace summax {

// Keeps just the states for which `wanted(variable, state)` holds.
template <class Wanted>
std::optional<Reduction> restricted(const Model& model, double worth, Budget& budget,
                                    Wanted wanted) {
  Reduction reduction(model, budget);
  std::vector<State> kept;
  for (Var variable = 0; variable < model.variable_count(); ++variable) {
    kept.clear();
    for (State state = 0; state < model.states(variable); ++state) {
      if (wanted(variable, state)) kept.push_back(state);
    }
    reduction.keep(variable, kept);
  }
  if (reduction.model().total_states() > (1 - worth) * model.total_states()) return {};
  reduction.finish();
  return reduction;
}

// With few labels, dominance seldom removes enough to pay for looking.
inline bool has_many_labels(const Model& model) {
  return model.total_states() > 3 * static_cast<std::size_t>(model.variable_count());
}

// Flags the states that are neither impossible nor dominated. Empty if no assignment is possible.
inline std::vector<std::uint8_t> needed_states(const Model& model, const Assignment& start,
                                               const Goal& goal, Budget& budget) {
  Domains domains(model, budget);
  if (!domains.propagate()) return {};
  if (has_many_labels(model)) {
    // With no score in hand, the margin must allow for an optimum that pays the worst of every
    // table.
    const double score = std::max(model.score(start), lowest_possible_score(model));
    const Cutoff cutoff(model, goal);
    const bool ties_matter = goal.all || !cutoff.sums_suffice(score);
    const double margin =
        ties_matter ? std::nextafter(cutoff.tolerance().of_ties(score), kInfinity) : 0;
    Dominance(FactorGraph(model), domains, budget).prune(start, margin);
  }
  std::vector<std::uint8_t> alive;
  for (Var variable = 0; variable < model.variable_count(); ++variable) {
    for (State state = 0; state < model.states(variable); ++state) {
      alive.push_back(domains.has(variable, state) ? 1 : 0);
    }
  }
  return alive;
}

// Drops the states whose own bound is below the cutoff.
inline std::optional<Reduction> without_poor_states(const Model& model,
                                                    std::span<const double> bounds, double cutoff,
                                                    const Assignment& incumbent, double worth,
                                                    Budget& budget) {
  return restricted(model, worth, budget, [&](Var variable, State state) {
    return state == incumbent[variable] || bounds[model.first_state(variable) + state] >= cutoff;
  });
}

// Merges the ends of each edge for which `holds(edge, is_cut_in_incumbent)`.
template <class Holds>
std::optional<Reduction> contracted(const Model& model, const CutGraph& graph,
                                    const Assignment& incumbent, double worth, Budget& budget,
                                    Holds holds) {
  const auto state = [&](Var node) { return node == graph.ground() ? 0 : incumbent[node]; };
  ParityUnionFind sides(graph.ground() + 1);
  for (CutGraph::EdgeId id = 0; id < graph.edge_count(); ++id) {
    const CutGraph::Edge& edge = graph.edge(id);
    const bool cut = state(edge.from) != state(edge.to);
    if (holds(id, cut)) sides.relate(edge.from, edge.to, cut);
  }
  Reduction reduction(model, budget);
  for (Var variable = 0; variable < graph.ground(); ++variable) {
    if (sides.leader(variable) == variable) reduction.keep(variable);
  }
  if (reduction.model().total_states() > (1 - worth) * model.total_states()) return {};
  for (Var variable = 0; variable < graph.ground(); ++variable) {
    const Var leader = sides.leader(variable);
    const State side = sides.side(variable);
    if (leader == graph.ground()) {
      reduction.fix(variable, side);
    } else if (leader != variable) {
      reduction.follow(variable, leader, std::array{side, 1 - side});
    }
  }
  reduction.finish();
  return reduction;
}

// Merges the ends of each edge that cannot change without falling below the cutoff.
inline std::optional<Reduction> without_fixed_edges(const Model& model, const CutDual& dual,
                                                    double cutoff, const Assignment& incumbent,
                                                    double worth, Budget& budget) {
  return contracted(model, dual.graph(), incumbent, worth, budget,
                    [&](CutGraph::EdgeId id, bool cut) {
                      return dual.bound() - (cut ? 1 : -1) * dual.reduced_weight(id) < cutoff;
                    });
}

}  // namespace summax
