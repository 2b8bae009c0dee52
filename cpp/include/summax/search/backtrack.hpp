// Depth-first branch and bound that maintains arc consistency, for models whose difficulty is in
// their constraints. An entry that alone would take the score below the cutoff counts as one.
#pragma once

#include <algorithm>
#include <vector>

#include "summax/model/domains.hpp"
#include "summax/model/scale.hpp"

namespace summax {

class Backtracker {
 public:
  // `failures` counts, for each variable, the dead ends at it. It guides this and later searches.
  Backtracker(const Model& model, double cutoff, std::vector<double>& failures, Budget& budget)
      : budget_(budget),
        memory_(budget, model.bytes() + 8 * model.unshared_entries()),
        model_(hardened(model, trivial_bound(model) - cutoff)),
        cutoff_(cutoff),
        failures_(failures) {
    failures_.resize(model.variable_count(), 1);
    for (FactorId id = 0; id < model_.factor_count(); ++id) {
      const Factor factor = model_.factor(id);
      const double best = best_entry(factor);
      const auto soft = [&](double entry) { return entry > kForbidden && entry < best; };
      if (std::ranges::any_of(factor.table, soft)) {
        soft_.push_back(id);
        node_work_ += 20 + 3.0 * factor.size();
      } else {
        constant_ += best;
      }
    }
    node_work_ += 4.0 * model.variable_count();
  }

  [[nodiscard]] bool has_constraints() const { return model_.forbids_any(); }

  // Shows `found` each assignment that reaches the cutoff, and takes the new cutoff from it.
  // Tries the states of `guide` first. False if `work` ran out before the search did.
  bool run(const Assignment& guide, double work, auto found) {
    while (work > 0) {
      budget_.check();
      const std::size_t before = domains_.mark();
      const bool alive = consistent();
      const double spent =
          node_work_ + kWorkPerRemoval * static_cast<double>(domains_.mark() - before);
      budget_.spend(spent);
      work -= spent;
      const Var variable = alive ? most_urgent() : kNoVar;
      if (variable != kNoVar) {
        const bool guided = domains_.has(variable, guide[variable]);
        domains_.decide(variable, guided ? guide[variable] : first_possible(variable));
        continue;
      }
      if (alive) cutoff_ = found(assignment());
      const Var refuted = domains_.refute();
      if (refuted == kNoVar) return true;
      failures_[refuted] += alive ? 0 : 1;
    }
    return false;
  }

 private:
  static constexpr double kWorkPerRemoval = 1000;

  static Model hardened(const Model& model, double allowance) {
    return with_changed_tables(model, [&](const Factor& factor, auto table) {
      const auto too_low = [&, best = best_entry(factor)](double entry) {
        return best - entry > allowance;
      };
      std::ranges::replace_if(table, too_low, kForbidden);
    });
  }

  // Propagates, and drops the states that a unary table alone takes below the cutoff.
  bool consistent() {
    while (domains_.propagate()) {
      AccurateSum bound = constant_;
      for (const FactorId id : soft_) bound += domains_.best_entry(model_.factor(id));
      const double slack = bound.value() - cutoff_;
      if (slack < 0) return false;
      const std::size_t before = domains_.mark();
      for (const FactorId id : soft_) {
        const Factor factor = model_.factor(id);
        if (factor.arity() != 1) continue;
        const double best = domains_.best_entry(factor);
        for (State state = 0; state < std::ssize(factor.table); ++state) {
          if (best - factor.table[state] > slack) domains_.remove(factor.scope[0], state);
        }
      }
      if (domains_.mark() == before) return true;
    }
    return false;
  }

  // The open variable with the most failures for each state that it has left.
  [[nodiscard]] Var most_urgent() const {
    Var urgent = kNoVar;
    double highest = 0;
    for (Var variable = 0; variable < model_.variable_count(); ++variable) {
      const State left = domains_.count(variable);
      if (left > 1 && failures_[variable] > highest * left) {
        urgent = variable;
        highest = failures_[variable] / left;
      }
    }
    return urgent;
  }

  [[nodiscard]] State first_possible(Var variable) const {
    State state = 0;
    while (!domains_.has(variable, state)) ++state;
    return state;
  }

  [[nodiscard]] Assignment assignment() const {
    Assignment states(model_.variable_count());
    for (Var variable = 0; variable < std::ssize(states); ++variable) {
      states[variable] = first_possible(variable);
    }
    return states;
  }

  Budget& budget_;
  Budget::Reservation memory_;
  Model model_;
  Domains domains_{model_, budget_};
  double cutoff_;
  std::vector<double>& failures_;
  std::vector<FactorId> soft_;  // the factors whose possible entries differ
  AccurateSum constant_;        // what the others add
  double node_work_ = 0;
};

}  // namespace summax
