// Recognises models whose labels can be rotated or permuted without changing any score.
#pragma once

#include <cstddef>
#include <set>

#include "summax/model/model.hpp"

namespace summax {

// True if all variables have one size, and relabelling all of them by `relabel` keeps every entry.
template <class Relabel>
bool is_invariant_under(const Model& model, Relabel relabel) {
  if (model.variable_count() == 0 || model.states(0) < 2) return false;
  for (Var variable = 0; variable < model.variable_count(); ++variable) {
    if (model.states(variable) != model.states(0)) return false;
  }
  const std::size_t labels = model.states(0);
  std::set<const double*> checked;
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    const Factor factor = model.factor(id);
    const auto table = factor.table;
    if (factor.shared && !checked.insert(table.data()).second) continue;
    for (std::size_t index = 0; index < table.size(); ++index) {
      std::size_t image = 0;
      for (std::size_t stride = 1; stride < table.size(); stride *= labels) {
        image += relabel(index / stride % labels, labels) * stride;
      }
      if (table[index] != table[image]) return false;
    }
  }
  return true;
}

// Adding one to every label, modulo their number, keeps every score. No assignment is its own
// rotation, so the optima are exactly the rotations of those that give one variable the label 0.
inline bool labels_rotate(const Model& model) {
  return is_invariant_under(
      model, [](std::size_t label, std::size_t labels) { return (label + 1) % labels; });
}

// Every permutation of the labels keeps every score: a rotation and one swap generate them all.
inline bool labels_interchange(const Model& model) {
  return labels_rotate(model) && is_invariant_under(model, [](std::size_t label, std::size_t) {
           return label < 2 ? 1 - label : label;
         });
}

}  // namespace summax
