// The ways to walk a row-major table: along one axis, over a slice, whole, and over live states.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "summax/model/model.hpp"

namespace summax {

using Scope = std::span<const Var>;

// A table's size as a double, which no scope overflows.
inline double entry_count(const Model& model, Scope scope) {
  double entries = 1;
  for (const Var variable : scope) entries *= model.states(variable);
  return entries;
}

// A table seen as [before][states][stride] around one axis. A fibre runs along that axis.
struct Fibres {
  Fibres(const Model& model, Scope scope, std::size_t axis)
      : before(model.table_size(scope.first(axis))),
        states(model.states(scope[axis])),
        stride(model.table_size(scope.subspan(axis + 1))) {}
  static Fibres along(const Model& model, Scope scope, Var variable) {
    return {model, scope,
            static_cast<std::size_t>(std::ranges::find(scope, variable) - scope.begin())};
  }

  // True if `holds` does for the position at which each fibre starts.
  [[nodiscard]] bool all(auto holds) const {
    for (std::size_t block = 0; block < before; ++block) {
      for (std::size_t step = 0; step < stride; ++step) {
        if (!holds(block * states * stride + step)) return false;
      }
    }
    return true;
  }
  // Calls `visit(index, state)` for each entry in turn.
  [[gnu::always_inline]] void for_each_entry(auto visit) const {
    for (std::size_t block = 0, index = 0; block < before; ++block) {
      for (std::size_t state = 0; state < states; ++state) {
        for (std::size_t step = 0; step < stride; ++step) visit(index++, state);
      }
    }
  }

  std::size_t before;
  std::size_t states;
  std::size_t stride;
};

// The positions in a source table of the entries of a smaller one.
class Slice {
 public:
  void reset(std::size_t first) {
    first_ = first;
    steps_.clear();
    sizes_.clear();
  }
  // The new axis is the fastest, and its state s lies `offset(s)` further into the source.
  void add_axis(State states, auto offset) {
    sizes_.push_back(states);
    for (State state = 0; state < states; ++state) steps_.push_back(offset(state));
  }
  // The slice in which each variable is at `held(variable)`, or is an axis if that is kNoState.
  const Slice& hold(const Model& model, Scope scope, auto held) {
    reset(0);
    for (std::size_t axis = 0; axis < scope.size(); ++axis) {
      const std::size_t stride = model.table_size(scope.subspan(axis + 1));
      if (const State state = held(scope[axis]); state != kNoState) {
        first_ += state * stride;
      } else {
        add_axis(model.states(scope[axis]), [&](State each) { return each * stride; });
      }
    }
    return *this;
  }

  void for_each(auto visit) const {
    sizes_.empty() ? visit(first_) : walk(0, steps_.data(), first_, visit);
  }

 private:
  void walk(std::size_t axis, const std::size_t* steps, std::size_t index, auto& visit) const {
    const bool last = axis + 1 == sizes_.size();
    for (const std::size_t step : std::span(steps, sizes_[axis])) {
      last ? visit(index + step) : walk(axis + 1, steps + sizes_[axis], index + step, visit);
    }
  }

  std::size_t first_ = 0;
  std::vector<std::size_t> steps_;
  std::vector<std::size_t> sizes_;
};

// A copy that shares no table, in which `change(factor, entries)` has edited each in place.
Model with_changed_tables(const Model& model, auto change) {
  Model copy = model.without_factors();
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    const Factor factor = model.factor(id);
    const std::span<double> entries = copy.new_factor(factor.scope);
    factor.write_to(entries);
    change(factor, entries);
  }
  return copy;
}

// The best entry whose states are all `live(variable, state)`. `note(place, entry)` sees one or
// more that hold each such state, the best among them; places run over the scope's states in turn.
double best_live_entry(const Model& model, Scope scope, std::span<const double> table, auto live,
                       auto note, std::size_t place = 0) {
  if (scope.empty()) return table[0];
  const State states = model.states(scope[0]);
  const std::size_t size = table.size() / states;
  double best = kForbidden;
  for (State state = 0; state < states; ++state) {
    if (!live(scope[0], state)) continue;
    const double own = scope.size() == 1 ? table[state]
                                         : best_live_entry(model, scope.subspan(1),
                                                           table.subspan(state * size, size), live,
                                                           note, place + states);
    note(place + state, own);
    best = std::max(best, own);
  }
  return best;
}

}  // namespace summax
