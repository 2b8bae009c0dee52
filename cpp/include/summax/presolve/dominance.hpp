// Dead-end elimination (Goldstein 1994): a state can go if another state of its variable scores
// higher whatever the neighbours do. Each state meets one rival, so a pass reads the tables once.
#pragma once

#include <algorithm>
#include <vector>

#include "summax/model/domains.hpp"
#include "summax/model/factor_graph.hpp"

namespace summax {

class Dominance {
 public:
  // Thins `domains` in place.
  Dominance(const FactorGraph& graph, Domains& domains, Budget& budget)
      : graph_(graph), model_(graph.model()), domains_(domains), pace_(&budget) {}

  // Drops the states that lose by at least `margin`, except those of `kept`.
  // Returns the work done.
  double prune(const Assignment& kept, double margin) {
    for (std::size_t pass = 0, before = 0;
         pass < 2 || 30 * (domains_.mark() - before) > model_.total_states(); ++pass) {
      before = domains_.mark();
      for (Var variable = 0; variable < model_.variable_count(); ++variable) {
        if (domains_.count(variable) < 2) continue;
        const State rival = pass % 2 == 0 ? safest(variable) : kept[variable];
        if (!domains_.has(variable, rival)) continue;
        sum_of_maxima(variable, [&](const auto& entry, State state) {
          return entry(state) == kForbidden ? kForbidden : entry(state) - entry(rival);
        });
        for (const State state : living_) {
          if (state != rival && state != kept[variable] && totals_[state] <= -margin)
            domains_.remove(variable, state);
        }
      }
    }
    return work_;
  }

 private:
  // The state whose worst case is best.
  State safest(Var variable) {
    sum_of_maxima(variable, [](const auto& entry, State state) { return -entry(state); });
    return std::ranges::min(living_, {}, [&](State state) { return totals_[state]; });
  }

  // For each living state, sums over the variable's factors the largest `value` that the other
  // variables allow. Only an edge's far end is limited to its living states.
  void sum_of_maxima(Var variable, auto value) {
    const State states = model_.states(variable);
    living_.clear();
    for (State state = 0; state < states; ++state) {
      if (domains_.has(variable, state)) living_.push_back(state);
    }
    totals_.assign(states, 0);
    for (const FactorId id : graph_.factors_of(variable)) {
      const Factor factor = model_.factor(id);
      pace_(factor.size());
      work_ += static_cast<double>(factor.size());
      const auto fibres = Fibres::along(model_, factor.scope, variable);
      const Var far = factor.arity() == 2 ? factor.scope[0] + factor.scope[1] - variable : kNoVar;
      maxima_.assign(states, kForbidden);
      std::ignore = fibres.all([&, rest = 0](std::size_t first) mutable {
        if (far != kNoVar && !domains_.has(far, rest++)) return true;
        const auto entry = [&](State state) { return factor[first + state * fibres.stride]; };
        for (const State state : living_)
          maxima_[state] = std::max(maxima_[state], value(entry, state));
        return true;
      });
      for (const State state : living_) totals_[state] += maxima_[state];
    }
  }

  const FactorGraph& graph_;
  const Model& model_;
  Domains& domains_;
  Pacer pace_;
  double work_ = 0;
  std::vector<State> living_;
  std::vector<double> totals_;
  std::vector<double> maxima_;
};

}  // namespace summax
