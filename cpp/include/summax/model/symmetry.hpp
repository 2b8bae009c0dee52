// Recognises models whose labels can be rotated or permuted without changing any score.
#pragma once

#include <cstddef>

#include "summax/model/measure.hpp"

namespace summax {

// True if all variables have one size, and relabelling all of them by `relabel` keeps every entry.
bool is_invariant_under(const Model& model, auto relabel) {
  const std::size_t labels = model.uniform_states();
  const auto is_invariant = [&](const Factor& factor) {
    for (std::size_t index = 0; index < factor.size(); ++index) {
      std::size_t image = 0;
      for (std::size_t stride = 1; stride < factor.size(); stride *= labels) {
        image += relabel(index / stride % labels, labels) * stride;
      }
      if (factor.table[index] != factor.table[image]) return false;
    }
    return true;
  };
  return labels >= 2 &&
         all_measured(model, is_invariant, [](const Factor&, bool holds, double) { return holds; });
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
