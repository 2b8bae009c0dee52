// What "auto" does for find_map and all_optima: eliminate what is narrow, split, simplify, and hand
// what is left to rounds.hpp.
#pragma once

#include <algorithm>

#include "summax/image/sequential_trw.hpp"
#include "summax/model/symmetry.hpp"
#include "summax/optima/clear_gap.hpp"
#include "summax/presolve/idle_axes.hpp"
#include "summax/presolve/locality.hpp"
#include "summax/solve/components.hpp"
#include "summax/solve/rounds.hpp"

namespace summax {

// An order whose elimination costs about as much as setting up the dual, if there is one.
inline Order cheap_order(const Model& model, Budget& budget) {
  constexpr Var kAlwaysTried = 200;
  double links = 0;
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    const auto has_choice = [&](Var variable) { return model.states(variable) > 1; };
    links += std::max<double>(std::ranges::count_if(model.scope(id), has_choice) - 1, 0);
  }
  if (model.variable_count() > kAlwaysTried && links > 1.6 * model.variable_count())
    return Order::none();
  const double work = std::min(1e5 + 100.0 * model.total_states() + 20 * model.unshared_entries(),
                               budget.memory_limit() / 16);
  Order order = find_order(model, {.max_table = work, .effort = 0}, budget);
  return order.cost.work <= work ? order : Order::none();
}

inline OptimaResult maximise_within(const Reduction& reduction, const Assignment& start,
                                    const Goal& goal, RoundLimit effort, Budget& budget) {
  Incumbent incumbent(reduction.source(), start, goal, budget);
  incumbent.finish_within(reduction, effort);
  return incumbent.take(Status::stalled);
}

// Where labels rotate no variable ever settles, so one is fixed and the answer rotated back.
inline OptimaResult maximise_up_to_rotation(const Model& model, Assignment start, const Goal& goal,
                                            RoundLimit effort, Budget& budget) {
  const State labels = model.states(0);
  const State shift = labels - start[0];
  for (State& state : start) state = (state + shift) % labels;
  const auto reduction = restricted(
      model, 0, budget, [](Var variable, State state) { return variable > 0 || state == 0; });
  OptimaResult result = maximise_within(*reduction, start, goal, effort, budget);
  if (result.optima.empty()) return result;
  budget.require(labels * result.optima.bytes());
  result.optima = with_rotations(result.optima, labels);
  return result;
}

// Maximises a copy that is smaller or better laid out, if there is one.
inline std::optional<OptimaResult> maximise_simplified(const Model& model, const Assignment& start,
                                                       const Goal& goal, RoundLimit effort,
                                                       Budget& budget) {
  constexpr double kFewStates = 0.05;
  if (labels_rotate(model)) {
    // Fixing a variable that only constant tables hold would leave the rest rotating.
    const std::optional<Model> sparser = drop_idle_axes(model, budget);
    if (!sparser) return maximise_up_to_rotation(model, start, goal, effort, budget);
    const auto copy = budget.reserve(sparser->bytes());
    return maximise(*sparser, start, goal, effort, budget);
  }
  if (const auto renumbered = renumbered_for_locality(model, budget)) {
    return maximise_within(*renumbered, start, goal, effort, budget);
  }
  if (model.forbids_any() || has_many_labels(model)) {
    const std::vector<std::uint8_t> alive = needed_states(model, start, goal, budget);
    if (alive.empty()) return infeasible();
    const auto reduction = restricted(model, kFewStates, budget, [&](Var variable, State state) {
      return alive[model.first_state(variable) + state] != 0;
    });
    if (reduction) return maximise_within(*reduction, start, goal, effort, budget);
  }
  return {};
}

// Tries each way of making the model smaller, and attacks what is left. Throws LimitReached.
inline OptimaResult divide_and_maximise(const Model& model, const Assignment& start,
                                        const Goal& goal, RoundLimit effort, Budget& budget) {
  const Order order = cheap_order(model, budget);
  if (order.found) return optima_by_elimination(model, order, Cutoff(model, goal), budget);
  if (effort < 0) return unproved(model, start, Status::stalled);
  const Lists<Var> pieces = components_of(model, [&](Var one) { return model.states(one) > 1; });
  // Even lone variables did not fit.
  if (pieces.size() == pieces.items().size()) return unproved(model, start, Status::memory_limit);
  budget.check();
  if (std::ssize(pieces[0]) < model.variable_count()) {
    return Components(model, pieces, start, budget).solve(goal, effort);
  }
  // A copy may leave no room to find anything, and the model can be attacked without one.
  std::optional<OptimaResult> simple;
  if (2 * model.bytes() <= budget.memory_limit())
    unless_out_of_memory([&] { simple = maximise_simplified(model, start, goal, effort, budget); });
  if (simple && (simple->best.possible() || simple->best.status != Status::memory_limit))
    return std::move(*simple);
  return ConnectedSolver(model, start, goal, budget).solve(effort);
}

inline OptimaResult maximise(const Model& model, const Assignment& start, const Goal& goal,
                             RoundLimit effort, Budget& budget) {
  try {
    return divide_and_maximise(model, start, goal, effort, budget);
  } catch (const LimitReached& limit) {
    return unproved(model, start, limit.status);
  }
}

// Every optimum, or the best assignment and bound with the reason for stopping.
inline OptimaResult all_optima(const Model& model, Budget& budget, const TieRule& ties = {}) {
  return with_clear_gap(ties, budget, [&](const TieRule& rule) {
    return maximise(model, Assignment(model.variable_count(), 0), {true, rule}, kUntilDone, budget);
  });
}

inline Solution find_map(const Model& model, Budget& budget, RoundLimit effort = kUntilDone) {
  if (!suits_sequential_trw(model)) {
    return maximise(model, Assignment(model.variable_count(), 0), {}, effort, budget).best;
  }
  // On an image a proof costs K^2 an edge where TRW costs K. So only a deadline asks for a proof,
  // and on the largest images the time goes to more TRW first.
  constexpr std::size_t kSmallImage = 1 << 15;
  constexpr std::size_t kLargeImage = 1 << 21;
  const bool timed = budget.has_deadline() && effort == kUntilDone;
  const bool persist = timed && model.total_states() > kLargeImage;
  Solution labelled = persist ? sequential_trw(model, budget, 1000) : sequential_trw(model, budget);
  const bool enough = model.total_states() > kSmallImage && !timed;
  if (labelled.proved() || budget.expired() || (enough && labelled.possible())) return labelled;
  labelled.assignment.resize(model.variable_count());
  Solution best = maximise(model, labelled.assignment, {}, effort, budget).best;
  if (!best.proved()) best.bound = std::max(std::min(best.bound, labelled.bound), best.score);
  best.iterations += labelled.iterations;
  return best;
}

// Ends with the first round that has this much `work`. Infinite work is the whole of find_map.
inline Solution find_map_within(const Model& model, double work, Budget& budget) {
  if (work == kInfinity) return find_map(model, budget);
  RoundLimit effort = 0;
  while (work_of_round(effort) < std::min(work, kLargestWork)) ++effort;
  return find_map(model, budget, effort);
}

}  // namespace summax
