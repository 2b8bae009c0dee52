// Dead-end elimination (Goldstein 1994): a state can go if another state of its variable scores
// higher whatever the neighbours do. Each state meets just one rival, so a pass costs one look at
// the tables.
#pragma once

#include <algorithm>
#include <vector>

#include "summax/base/budget.hpp"
#include "summax/model/factor_graph.hpp"

namespace summax {

class Dominance {
 public:
  // `alive` has a flag for each state of each variable, and is thinned in place.
  Dominance(const Model& model, std::vector<std::uint8_t>& alive, Budget& budget)
      : model_(model), incidence_(incidence_of(model)), alive_(alive), pace_(&budget) {}

  // Drops the states that lose by at least `margin`, except those of `kept`.
  void prune(const Assignment& kept, double margin) {
    for (std::size_t dropped = alive_.size(), pass = 0; 30 * dropped > alive_.size() || pass < 2;
         ++pass) {
      dropped = 0;
      for (Var variable = 0; variable < model_.variable_count(); ++variable) {
        std::uint8_t* alive = &alive_[model_.first_state(variable)];
        const State states = model_.states(variable);
        if (std::count(alive, alive + states, 1) < 2) continue;
        const State rival = pass % 2 == 0 ? safest(variable) : kept[variable];
        if (alive[rival] == 0) continue;
        sum_of_maxima(variable, [&](const auto& entry, State state) {
          return entry(state) == kForbidden ? kForbidden : entry(state) - entry(rival);
        });
        for (State state = 0; state < states; ++state) {
          if (alive[state] == 0 || state == rival || state == kept[variable]) continue;
          if (totals_[state] <= -margin) alive[state] = 0, ++dropped;
        }
      }
    }
  }

 private:
  // The state whose worst case is best.
  State safest(Var variable) {
    sum_of_maxima(variable, [](const auto& entry, State state) { return -entry(state); });
    const auto safest =
        std::ranges::min_element(living_, {}, [&](State state) { return totals_[state]; });
    return *safest;
  }

  // For each living state, sums over the variable's factors the largest `value` that the other
  // variables allow. Only an edge's far end is limited to its living states.
  template <class Value>
  void sum_of_maxima(Var variable, Value value) {
    const State states = model_.states(variable);
    living_.clear();
    for (State state = 0; state < states; ++state) {
      if (alive_[model_.first_state(variable) + state] != 0) living_.push_back(state);
    }
    totals_.assign(states, 0);
    for (const FactorId id : incidence_[variable]) {
      const Factor factor = model_.factor(id);
      pace_(factor.size());
      const std::size_t axis = std::ranges::find(factor.scope, variable) - factor.scope.begin();
      const std::size_t inner = model_.table_size(factor.scope.subspan(axis + 1));
      const std::uint8_t* far =
          factor.arity() == 2 ? &alive_[model_.first_state(factor.scope[1 - axis])] : nullptr;
      maxima_.assign(states, kForbidden);
      for (std::size_t block = 0, rest = 0; block < factor.size(); block += inner * states) {
        for (std::size_t first = block; first < block + inner; ++first, ++rest) {
          if (far != nullptr && far[rest] == 0) continue;
          const auto entry = [&](State state) { return factor[first + state * inner]; };
          for (const State state : living_)
            maxima_[state] = std::max(maxima_[state], value(entry, state));
        }
      }
      for (const State state : living_) totals_[state] += maxima_[state];
    }
  }

  const Model& model_;
  Incidence incidence_;
  std::vector<std::uint8_t>& alive_;
  Pacer pace_;
  std::vector<State> living_;
  std::vector<double> totals_;
  std::vector<double> maxima_;
};

}  // namespace summax
