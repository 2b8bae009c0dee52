// Iterated Cutset Conditioning (Teodoru and Sahani): every optimum of a model.
// Windows grow as a schedule says, and lose the states that no optimum has, until one holds a whole
// component. Its boundary is empty, so its surviving rows are exactly that component's optima.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "summax/icc/final_table.hpp"
#include "summax/icc/graph_schedule.hpp"
#include "summax/icc/grid_schedule.hpp"
#include "summax/icc/round.hpp"
#include "summax/icc/unfinished.hpp"
#include "summax/model/condition.hpp"
#include "summax/model/map_objective.hpp"
#include "summax/optima/clear_gap.hpp"

namespace summax::icc {

// One round after propagation, over all components. A row may stand for an orbit.
struct Step {
  std::int64_t window = 0;  // the most variables in one
  std::int64_t tables = 0;
  std::int64_t rows = 0;
  std::int64_t largest = 0;
  double seconds = 0;
};

struct Result : OptimaResult {
  std::vector<Step> steps;
};

// Give it the model before evidence, which would cut a grid's edges.
inline std::unique_ptr<Schedule> default_schedule(const Model& model) {
  if (std::optional<Grid> grid = find_grid(model)) {
    return std::make_unique<GridSchedule>(std::move(*grid), true);
  }
  return std::make_unique<GraphSchedule>();
}

class Run {
 public:
  Run(const Model& model, Schedule& schedule, Budget& budget, TieRule ties)
      : model_(model), schedule_(schedule), budget_(budget), ties_(ties) {
    for_each_term(model, [&](const Term& term) {
      bound_ += term.highest;
      magnitude_ += term.magnitude;
    });
  }

  Result finish() && {
    Status status = Status::exact;
    best_.at_most(bound());
    const auto solve = [&] {
      if (bound_.value() > kForbidden && solve_components())
        best_.offer(result_.optima.first(model_.variable_count()));
      best_.prove();
    };
    if (!within_limits(status, solve)) {
      climb(graph_, states_);
      best_.offer(states_);
      best_.at_most(bound());
    }
    if (status != Status::exact || !best_.solution().possible()) result_.optima = {};
    result_.best = best_.take(status, std::ssize(result_.steps));
    return std::move(result_);
  }

 private:
  [[nodiscard]] Bound bound() const {
    return Bound::above(bound_.value(), 4 * kEpsilon * magnitude_);
  }

  // False if some component has no possible assignment.
  bool solve_components() {
    const Lists<Var> components = free_components_of(model_);
    std::vector<DecisionGraph::Node> roots;
    for (std::size_t index = 0; index < components.size(); ++index) {
      budget_.check();
      const Budget::Reservation copy = budget_.reserve(bytes_for(components[index]));
      Model part = extract(graph_, components[index], states_, &budget_);
      budget_.check();
      const Component component(std::move(part), components[index], ties_, budget_);
      const std::optional<Table> optima = solve(component);
      if (!optima) return false;
      bound_ += -adopt_best_rows(component, {&*optima, 1}, states_);
      roots.push_back(add_optima(component, *optima, result_.optima, graph_memory_));
    }
    const auto lone_state = [&](Var each) { return model_.states(each) == 1 ? 0 : kNoState; };
    result_.optima.close_root(roots, model_.variable_count(), lone_state);
    return true;
  }

  // What a Component over `variables` takes.
  [[nodiscard]] double bytes_for(std::span<const Var> variables) const {
    double bytes = 0;
    for (const Var variable : variables) {
      bytes += 64;
      for (const FactorId id : graph_.factors_of(variable)) {
        const Factor factor = model_.factor(id);
        const std::size_t entries = factor.shared ? 0 : factor.size();
        bytes += static_cast<double>(2 * sizeof(Term) + sizeof(double) * entries) /
                 static_cast<double>(factor.arity());
      }
    }
    return bytes;
  }

  // The table over the whole component, unless nothing is possible.
  std::optional<Table> solve(const Component& component) {
    std::vector<Table> tables;
    Budget::Reservation upkeep;
    try {
      for (std::size_t step = 0;; ++step) {
        const double start = budget_.seconds();
        const Round round = component.size() == 1 ? Round{{{0}, std::nullopt, std::nullopt}}
                            : step == 0           ? schedule_.first(component)
                                                  : schedule_.next(component, tables);
        Budget::Reservation next_upkeep =
            budget_.reserve(kBytesPerWindow * static_cast<double>(round.size()));
        tables = process_round(component, round, tables);
        upkeep = std::move(next_upkeep);
        note(step, component, tables, budget_.seconds() - start);
        if (std::ranges::any_of(tables, [](const Table& table) { return table.size() == 0; })) {
          return std::nullopt;
        }
        for (Table& table : tables) {
          if (table.boundary.empty() && !table.interior.empty()) return std::move(table);
        }
      }
    } catch (const LimitReached&) {
      bound_ += -adopt_best_rows(component, tables, states_);
      throw;
    }
  }

  void note(std::size_t index, const Component& component, std::span<const Table> tables,
            double seconds) {
    if (index == result_.steps.size()) result_.steps.emplace_back();
    Step& step = result_.steps[index];
    const Table& widest = *std::ranges::max_element(
        tables, {}, [](const Table& table) { return table.variables.bits(); });
    std::int64_t variables = 0;
    component.packing.for_each(widest.variables, [&](Var) { ++variables; });
    step.window = std::max(step.window, variables);
    step.tables += std::ssize(tables);
    step.rows += static_cast<std::int64_t>(total_rows(tables));
    step.largest = std::max<std::int64_t>(
        step.largest, std::ranges::max_element(tables, {}, &Table::size)->size());
    step.seconds += seconds;
    budget_.spend(static_cast<double>(total_rows(tables)));
  }

  const Model& model_;
  Schedule& schedule_;
  Budget& budget_;
  TieRule ties_;
  FactorGraph graph_{model_};
  AccurateSum bound_;     // the factors' maxima, less what the tables have ruled out
  double magnitude_ = 0;  // the sum of the factors'
  Assignment states_ = zeros_for(model_);  // from the best rows so far
  Incumbent<Map> best_{Map(model_), budget_};
  Result result_;
  Budget::Reservation graph_memory_ = budget_.reserve(0);
};

// At a limit, the result has that status, a bound and an assignment, but no set.
inline Result solve(const Model& model, Schedule& schedule, Budget& budget, TieRule ties = {}) {
  return with_clear_gap(ties, budget, [&](const TieRule& rule) {
    return Run(model, schedule, budget, rule).finish();
  });
}

}  // namespace summax::icc
