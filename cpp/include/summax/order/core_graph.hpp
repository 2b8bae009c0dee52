// What is left of a model's graph for an order to decide, once its trees are peeled off.
// A leaf adds no edge when it goes, so no order is the worse for taking leaves first.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "summax/base/budget.hpp"
#include "summax/model/factor_graph.hpp"
#include "summax/order/bucket_plan.hpp"

namespace summax::ordering {

// In place of `last`: a vertex that is not to be eliminated at all.
inline constexpr std::uint8_t kHeld = 2;

// Vertices are numbered from 0, and each stands for one variable of the model.
struct CoreGraph {
  Lists<Var> neighbours;
  std::vector<Var> variables;
  std::vector<State> states;
  std::vector<std::uint8_t> last;
  Order peeled;  // the variables that go before all of these

  [[nodiscard]] Var size() const { return static_cast<Var>(variables.size()); }

  // The vertices in the order that a model's order gives their variables.
  [[nodiscard]] std::vector<Var> vertices_in(std::span<const Var> order) const {
    std::vector<Var> vertices;
    for (const Var variable : order) {
      const Var vertex = vertex_of(variable);
      if (vertex < size() && variables[vertex] == variable) vertices.push_back(vertex);
    }
    return vertices;
  }
  [[nodiscard]] Var vertex_of(Var variable) const { return place_in(variables, variable); }

  // The model's order that takes these vertices in turn, but for putting the `last` ones last.
  [[nodiscard]] std::vector<Var> whole_order(std::span<const Var> vertices) const {
    std::vector<Var> order;
    order.reserve(peeled.variables.size() + vertices.size());
    order = peeled.variables;
    for (const std::uint8_t phase : {0, 1}) {
      for (const Var vertex : vertices) {
        if (last[vertex] == phase) order.push_back(variables[vertex]);
      }
    }
    return order;
  }
};

SUMMAX_KERNEL inline CoreGraph core_of(const Model& model, std::span<const std::uint8_t> last,
                                       Budget& budget) {
  const Lists<Var> neighbours = FactorGraph(model).neighbours(2, &budget);
  const Var count = model.variable_count();
  const auto is_last = [&](Var variable) { return !last.empty() && last[variable] != 0; };
  CoreGraph core;
  core.peeled.variables.reserve(count);
  std::vector<Var> degree(count);  // kNoVar once peeled
  Var early = 0;
  for (Var variable = 0; variable < count; ++variable) {
    degree[variable] = static_cast<Var>(neighbours[variable].size());
    early += is_last(variable) ? 0 : 1;
  }
  const auto peel = [&](bool late) {
    for (Var start = 0; start < count; ++start) {
      for (Var leaf = start; leaf != kNoVar && is_last(leaf) == late;) {
        if (degree[leaf] != 0 && degree[leaf] != 1) break;
        Var stem = kNoVar;
        for (const Var other : neighbours[leaf]) stem = degree[other] > 0 ? other : stem;
        degree[leaf] = kNoVar;
        if (stem != kNoVar) --degree[stem];
        core.peeled.variables.push_back(leaf);
        core.peeled.cost.add_bucket(stem == kNoVar ? 1 : model.states(stem), model.states(leaf));
        leaf = stem;
      }
    }
  };
  peel(false);
  if (std::ssize(core.peeled.variables) == early && early < count) peel(true);

  std::vector<Var>& vertex = degree;
  for (Var variable = 0; variable < count; ++variable) {
    if (vertex[variable] == kNoVar) continue;
    vertex[variable] = core.size();
    core.variables.push_back(variable);
    core.states.push_back(model.states(variable));
    core.last.push_back(is_last(variable) ? 1 : 0);
  }
  for (const Var variable : core.variables) {
    for (const Var other : neighbours[variable]) {
      if (vertex[other] != kNoVar) core.neighbours.push(vertex[other]);
    }
    core.neighbours.close();
  }
  return core;
}

}  // namespace summax::ordering
