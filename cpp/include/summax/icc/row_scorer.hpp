// Adds up a list of factors on packed rows.
#pragma once

#include <cstdint>
#include <vector>

#include "summax/icc/component.hpp"

namespace summax::icc {

class RowScorer {
 public:
  // For rows over `variables`.
  RowScorer(const Component& component, const VariableSet& variables)
      : component_(&component), variables_(&variables) {}

  // A factor that is not `counted` adds nothing, but still forbids.
  void add(FactorId id, bool counted) {
    const Factor& factor = component_->terms[id].factor;
    for (const Var variable : factor.scope) {
      const Field& field = component_->packing[variable];
      axes_.push_back({field.mask, static_cast<std::uint32_t>(variables_->position(field.word)),
                       field.shift, component_->model.states(variable)});
    }
    lookups_.push_back({factor.table.data(), counted ? factor.weight : 0, factor.arity()});
  }

  double operator()(const Word* row) const {
    double score = 0;
    const Axis* axis = axes_.data();
    for (const Lookup& lookup : lookups_) {
      std::size_t index = 0;
      for (const Axis* end = axis + lookup.arity; axis != end; ++axis) {
        index = index * axis->states + ((row[axis->position] & axis->mask) >> axis->shift);
      }
      if (lookup.table[index] == kForbidden) return kForbidden;
      score += lookup.weight * lookup.table[index];
    }
    return score;
  }

 private:
  struct Axis {
    Word mask;
    std::uint32_t position;
    int shift;
    State states;
  };
  struct Lookup {
    const double* table;
    double weight;
    std::size_t arity;
  };

  const Component* component_;
  const VariableSet* variables_;
  std::vector<Axis> axes_;
  std::vector<Lookup> lookups_;
};

}  // namespace summax::icc
