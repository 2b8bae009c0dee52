// Reductions of a model. Those that a bound justifies keep `incumbent` and all that can reach
// `cutoff`. Each is made only if it removes at least the share `worth` of the model's states.
#pragma once

#include <optional>

#include "summax/dual/cut_dual.hpp"
#include "summax/model/reduction.hpp"

namespace summax {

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
std::optional<Reduction> contracted(const Model& model, const CutGraph& graph,
                                    const Assignment& incumbent, double worth, Budget& budget,
                                    auto holds) {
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

}  // namespace summax
