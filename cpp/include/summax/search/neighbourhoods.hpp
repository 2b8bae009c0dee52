// Improves an assignment by re-solving parts of it with the rest held. None makes it worse.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "summax/base/parallel.hpp"
#include "summax/base/random.hpp"
#include "summax/eliminate/buckets.hpp"
#include "summax/model/condition.hpp"
#include "summax/optima/subsolver.hpp"

namespace summax {

inline Assignment states_of(std::span<const Var> variables, const Assignment& assignment) {
  return list_over(variables, [&](Var variable) { return assignment[variable]; });
}

inline void put_states(Scope variables, const Assignment& states, Assignment& assignment) {
  for (std::size_t at = 0; at < variables.size(); ++at) assignment[variables[at]] = states[at];
}

// Writes the solution of the part over `variables` into `assignment`, if it is possible.
inline void adopt(Scope variables, const Solution& part, Assignment& assignment) {
  if (part.possible()) put_states(variables, part.assignment, assignment);
}

// Takes `other`'s states on each connected piece of the difference where they score higher.
inline void fuse(const Model& model, Assignment& assignment, const Assignment& other) {
  const auto differs = [&](Var variable) { return assignment[variable] != other[variable]; };
  const Lists<Var> pieces = components_of(model, differs);
  std::vector<std::int32_t> piece_of(assignment.size());
  for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
    for (const Var variable : pieces[piece]) piece_of[variable] = static_cast<std::int32_t>(piece);
  }
  std::vector<Merit> gains(pieces.size());
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    const auto changed = std::ranges::find_if(model.scope(id), differs);
    if (changed == model.scope(id).end()) continue;
    gains[piece_of[*changed]].add(model.entry(id, other));
    gains[piece_of[*changed]].add(model.entry(id, assignment), -1);
  }
  for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
    if (gains[piece] <= Merit{}) continue;
    for (const Var variable : pieces[piece]) assignment[variable] = other[variable];
  }
}

// Balls of up to `size` variables around `centres`, taken in random order, of which no two touch.
inline Lists<Var> scatter_windows(const FactorGraph& graph, std::vector<Var> centres,
                                  std::size_t size, Random& random) {
  Lists<Var> windows;
  std::vector<std::uint8_t> taken(graph.model().variable_count(), 0);
  std::vector<Var> ball;
  random.shuffle(centres);
  for (const Var centre : centres) {
    if (std::exchange(taken[centre], 1) != 0) continue;
    ball.assign(1, centre);
    std::size_t grown = 0;
    for (; grown < std::min(size, ball.size()); ++grown) {
      // A little disorder varies the shapes, and the choice among a dense graph's neighbours.
      std::swap(ball[grown], ball[grown + random.below(ball.size() - grown)]);
      graph.for_each_neighbour(ball[grown], [&](Var other) {
        if (std::exchange(taken[other], 1) == 0) ball.push_back(other);
      });
    }
    ball.resize(grown);
    std::ranges::sort(ball);
    windows.append(ball);
  }
  return windows;
}

// All the variables but a random few, without which no bucket's table has over `max_table` entries.
inline std::vector<Var> all_but_a_cutset(const Model& model, const BucketPlan& tree,
                                         double max_table, Random& random) {
  std::vector<Var> buckets = numbers_below(model.variable_count());
  random.shuffle(buckets);
  std::vector<double> wide_buckets(buckets.size(), 0);
  std::vector<bool> held(buckets.size());
  const auto entries = [&](Var bucket) {
    double product = 1;
    for (const Var variable : tree.scope(bucket))
      product *= held[variable] ? 1 : model.states(variable);
    return product;
  };
  for (const Var bucket : buckets) {
    if (entries(bucket) <= max_table) continue;
    for (const Var variable : tree.scope(bucket)) ++wide_buckets[variable];
  }
  for (double& count : wide_buckets) count *= std::pow(random.uniform(), 2);
  for (const Var bucket : buckets) {
    while (entries(bucket) > max_table) {
      held[std::ranges::max(tree.scope(bucket), {},
                            [&](Var one) { return held[one] ? -1 : wide_buckets[one]; })] = true;
    }
  }
  std::erase_if(buckets, [&](Var variable) { return held[variable]; });
  std::ranges::sort(buckets);
  return buckets;
}

// On a sparse graph, holding a cutset frees far more than a ball of the same cost.
inline void solve_around_cutset(const FactorGraph& graph, const BucketPlan& tree, double max_table,
                                Assignment& assignment, Random& random, Budget& budget) {
  const std::vector<Var> window = all_but_a_cutset(graph.model(), tree, max_table, random);
  Order order{numbers_below(window.size()), {}};
  std::ranges::sort(order.variables, {}, [&](Var local) { return tree.position(window[local]); });
  const Model part = extract(graph, window, assignment, &budget);
  adopt(window, Buckets(part, order, {}, &budget).solve(budget), assignment);
}

inline void solve_windows(const FactorGraph& graph, const Lists<Var>& windows,
                          Assignment& assignment, const Subsolver& solver, Budget& budget) {
  const auto size_of = [&](std::size_t at) { return windows[at].size(); };
  solver.solve_all(
      graph.model(), windows.size(), size_of, budget, [&](std::size_t at, Budget& own) {
        if (own.expired()) return;
        const auto window = windows[at];
        const Model part = extract(graph, window, assignment, &own);
        adopt(window, solver.solve(part, states_of(window, assignment), {}, own).best, assignment);
      });
}

}  // namespace summax
