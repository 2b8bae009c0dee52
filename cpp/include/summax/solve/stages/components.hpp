// Solves the independent parts of a model apart, and joins their answers.
#pragma once

#include <algorithm>
#include <vector>

#include "summax/solve/map_strategy.hpp"

namespace summax::stages {

class Components {
 public:
  // `pieces` are the connected components of the variables that have a choice.
  Components(Workspace<Map>& work, const Lists<Var>& pieces)
      : model_(work.model), budget_(work.budget), known_(work.known_optimum()) {
    std::vector<Var> loose;
    for (std::size_t piece = 0; piece < pieces.size(); ++piece) {
      if (pieces[piece].size() == 1) {
        loose.push_back(pieces[piece][0]);
      } else {
        parts_.push_back({{pieces[piece].begin(), pieces[piece].end()}});
      }
    }
    if (!loose.empty()) parts_.push_back({std::move(loose)});
    std::ranges::stable_sort(parts_, std::greater{},
                             [](const Part& part) { return part.variables.size(); });
    const FactorGraph graph(model_);
    for (Part& part : parts_) {
      budget_.check();
      part.model = extract(graph, part.variables, work.assignment(), &budget_);
      memory_.grow(part.model.bytes());
      part.result =
          unproved(part.model, states_of(part.variables, work.assignment()), Status::stalled);
    }
    for (FactorId id = 0; id < model_.factor_count(); ++id) {
      if (model_.factor(id).size() == 1) constant_ += model_.factor(id)[0];
    }
    budget_.spend(static_cast<double>(model_.stored_entries()));
  }

  // All open parts get the same rising effort, so that a hard one cannot starve the others.
  OptimaResult solve(const Goal& goal, RoundLimit effort) {
    for (RoundLimit round = 0; totals().bound > kForbidden && !budget_.expired(); ++round) {
      std::vector<Part*> open;
      for (Part& part : parts_) {
        if (!part.result.best.proved()) open.push_back(&part);
      }
      // A small part is finished first, so that the large one's progress shows in the trace.
      const bool largest_waits = round == 0 && effort > 0 && open.size() > 1;
      if (largest_waits) open.erase(open.begin());
      const bool impatient = !budget_.has_deadline() && work_of_round(round, budget_) >=
                                                            std::min(budget_[tuning::kPatience],
                                                                     budget_[tuning::kLargestWork]);
      const bool last = !largest_waits && (open.size() <= 1 || round >= effort || impatient);
      const Subsolver solver = subsolver(last ? effort : round, budget_);
      const auto size_of = [&](std::size_t at) { return open[at]->variables.size(); };
      solver.solve_all(model_, open.size(), size_of, budget_, [&](std::size_t at, Budget& own) {
        if (own.expired()) return;
        if (last && open.size() == 1) {
          const Solution rest = totals(open[at]);
          own.relay(rest.score, rest.bound);
        }
        Part& part = *open[at];
        const double bound = part.result.best.bound;
        own.report_stages();
        own.record(part.result.best.score, bound);
        if (!known_.empty()) {
          const Assignment states = states_of(part.variables, known_);
          own.known = {part.model.score(states), states};
        }
        part.result = solver.solve(part.model, part.result.best.assignment, goal, own);
        if (!part.result.best.proved())
          part.result.best.bound = std::min(bound, part.result.best.bound);
      });
      budget_.record(totals().score, totals().bound);
      if (last) break;
    }
    return joined(goal);
  }

 private:
  struct Part {
    std::vector<Var> variables;
    Model model{};
    OptimaResult result{};
  };

  [[nodiscard]] Solution totals(const Part* without = nullptr) const {
    AccurateSum score = constant_;
    AccurateSum bound = constant_;
    Solution total;
    total.status = Status::exact;
    for (const Part& part : parts_) {
      if (&part == without) continue;
      score += part.result.best.score;
      // A part's bound is rounded, and the others may cancel all of it but that.
      if (part.result.best.bound > kForbidden) bound += kEpsilon * std::abs(part.result.best.bound);
      bound += part.result.best.bound;
      total.status = std::max(total.status, part.result.best.status);
      total.iterations += part.result.best.iterations;
    }
    total.score = score.value();
    total.bound = bound.value();
    return total;
  }

  OptimaResult joined(const Goal& goal) const {
    OptimaResult result{totals(), {}};
    Solution& best = result.best;
    if (best.bound == kForbidden) return infeasible();
    best.assignment.assign(model_.variable_count(), 0);
    for (const Part& part : parts_) {
      put_states(part.variables, part.result.best.assignment, best.assignment);
    }
    best.score = model_.score(best.assignment);
    best.bound = best.proved() ? best.score : std::max(best.bound, best.score);
    if (!best.proved() && budget_.expired()) best.status = Status::time_limit;
    if (!best.proved() || !goal.all) return result;

    const auto roots = list_over(parts_, [&](const Part& part) {
      return result.optima.graft_over(part.result.optima, part.variables);
    });
    const auto lone_state = [&](Var each) { return model_.states(each) == 1 ? 0 : kNoState; };
    result.optima.close_root(roots, model_.variable_count(), lone_state);
    return result;
  }

  const Model& model_;
  Budget& budget_;
  const Assignment& known_;
  Budget::Reservation memory_{budget_, 0};
  std::vector<Part> parts_;  // largest first
  AccurateSum constant_;
};

inline void components(Workspace<Map>& work, const Round& round) {
  const Lists<Var> pieces = free_components_of(work.model);
  work.budget.check();
  // Lone variables would all make one part again.
  if (pieces.size() == pieces.items().size() ||
      std::ssize(pieces[0]) == work.model.variable_count())
    return;
  Components parts(work, pieces);
  work.budget.end_stage();
  work.finish(parts.solve(work.goal, round.last));
}

}  // namespace summax::stages
