// An elimination order, its cost, and the tree of buckets that it induces.
// One-state variables are in the order but in no separator, and own no factor.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "summax/base/budget.hpp"
#include "summax/base/lists.hpp"
#include "summax/model/model.hpp"

namespace summax {

// In table entries. A bucket's table is over its variable and its separator; only its message,
// over the separator, is ever stored.
struct EliminationCost {
  double largest = 0;  // of one bucket's table
  double work = 0;     // of all buckets' tables
  double stored = 0;   // of all messages

  void add_bucket(double message_entries, State states) {
    largest = std::max(largest, message_entries * states);
    work += message_entries * states;
    stored += message_entries;
  }
};

struct Order {
  std::vector<Var> variables;  // the first is eliminated first
  EliminationCost cost;
  bool found = true;  // if not, there are no variables and the cost is infinite

  static Order none() { return {{}, {kInfinity, kInfinity, kInfinity}, false}; }
  [[nodiscard]] const std::vector<Var>& require() const {
    if (!found) throw LimitReached(Status::memory_limit, "no elimination order fits");
    return variables;
  }
};

// Refuses an order whose tables no machine could hold, before their sizes are taken as integers.
inline void require_tables(const EliminationCost& cost) {
  if (cost.largest > 0x1p50) throw LimitReached(Status::memory_limit, "no elimination order fits");
}

// A table's size as a double, which no scope overflows.
inline double entry_count(const Model& model, std::span<const Var> scope) {
  double entries = 1;
  for (const Var variable : scope) entries *= model.states(variable);
  return entries;
}

inline std::vector<Var> positions_in(std::span<const Var> order) {
  std::vector<Var> position(order.size());
  for (Var step = 0; step < std::ssize(order); ++step) position[order[step]] = step;
  return position;
}

// For each variable, the factors in which it is the first to go. One more list holds the constants.
inline Lists<FactorId> factors_by_bucket(const Model& model, std::span<const Var> position) {
  const Var none = model.variable_count();
  return Lists<FactorId>::grouped(none + 1, [&](auto emit) {
    for (FactorId id = 0; id < model.factor_count(); ++id) {
      Var first = none;
      for (const Var variable : model.scope(id)) {
        if (model.states(variable) == 1) continue;
        if (first == none || position[variable] < position[first]) first = variable;
      }
      emit(first, id);
    }
  });
}

class BucketTree {
 public:
  BucketTree(const Model& model, const Order& order) : BucketTree(model, order.require()) {}

  // Stops at the first table above `max_table`, after which only cost().largest has a meaning.
  BucketTree(const Model& model, std::span<const Var> order, double max_table = kInfinity,
             Budget* budget = nullptr)
      : position_(positions_in(order)),
        factors_(factors_by_bucket(model, position_)),
        first_child_(order.size(), kNoVar),
        next_sibling_(order.size(), kNoVar) {
    std::vector<Var> seen_from(order.size(), kNoVar);
    std::vector<Var> steps;
    Pacer pace(budget);
    for (const Var variable : order) {
      steps.clear();
      seen_from[variable] = variable;
      double entries = 1;
      const auto include = [&](std::span<const Var> scope) {
        pace(scope.size());
        for (const Var other : scope) {
          if (seen_from[other] == variable || model.states(other) == 1) continue;
          seen_from[other] = variable;
          steps.push_back(position_[other]);
          entries *= model.states(other);
        }
      };
      for_each_child(variable, [&](Var child) { include(separator(child)); });
      for (const FactorId id : factors(variable)) include(model.scope(id));
      cost_.add_bucket(entries, model.states(variable));
      if (cost_.largest > max_table) return;
      std::ranges::sort(steps);
      scopes_.push(variable);
      for (const Var step : steps) scopes_.push(order[step]);
      scopes_.close();
      if (!steps.empty()) {
        next_sibling_[variable] = std::exchange(first_child_[order[steps[0]]], variable);
      }
    }
  }

  [[nodiscard]] const EliminationCost& cost() const { return cost_; }
  [[nodiscard]] Var position(Var variable) const { return position_[variable]; }
  [[nodiscard]] Var variable_at(Var step) const { return scopes_[step][0]; }
  // The variable and then its separator, in the order of elimination.
  [[nodiscard]] std::span<const Var> scope(Var variable) const {
    return scopes_[position_[variable]];
  }
  [[nodiscard]] std::span<const Var> separator(Var variable) const {
    return scope(variable).subspan(1);
  }
  // kNoVar for a root.
  [[nodiscard]] Var parent(Var variable) const {
    return separator(variable).empty() ? kNoVar : separator(variable)[0];
  }
  [[nodiscard]] std::span<const FactorId> factors(Var variable) const { return factors_[variable]; }
  [[nodiscard]] std::span<const FactorId> constants() const { return factors_[position_.size()]; }
  template <class Visit>
  void for_each_child(Var variable, Visit visit) const {
    for (Var child = first_child_[variable]; child != kNoVar; child = next_sibling_[child]) {
      visit(child);
    }
  }

 private:
  std::vector<Var> position_;
  Lists<FactorId> factors_;
  std::vector<Var> first_child_;
  std::vector<Var> next_sibling_;
  Lists<Var> scopes_;  // by position
  EliminationCost cost_;
};

}  // namespace summax
