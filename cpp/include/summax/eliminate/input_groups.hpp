// Prepares the inputs of a large contraction. Each input costs a pass over the joint table, so
// small ones are first combined with each other, and laid out so that the pass reads them in order.
#pragma once

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <span>
#include <vector>

#include "summax/model/table.hpp"

namespace summax::eliminate {

// A row-major table whose axes may come in any order.
struct TableView {
  Scope scope;
  const double* entries;
};

inline constexpr std::size_t kMinBlock = 16;
inline constexpr std::size_t kMaxBlock = 512;

// How many axes come before the block: the last axes, which are worked on as one vector.
// The first axis is the usual one to reduce, which vectorises only from outside the block.
inline std::size_t outer_axes(const Model& model, Scope joint) {
  std::size_t outer = joint.size();
  for (std::size_t block = 1; outer > 0; --outer) {
    const std::size_t larger = block * model.states(joint[outer - 1]);
    if (block >= kMinBlock && (outer == 1 || larger > kMaxBlock)) break;
    block = larger;
  }
  return outer;
}

struct InputGroup {
  std::vector<TableView> members;
  std::vector<Var> scope;
  Buffer<double> entries;  // room for their product, or none for an input that is read as it is
};

// None where the joint table is too small to repay it.
inline std::vector<InputGroup> group_inputs(const Model& model, Scope joint,
                                            std::span<const TableView> inputs) {
  std::vector<InputGroup> groups;
  if (inputs.size() < 2 || model.table_size(joint) < 16 * kMaxBlock) return groups;
  const std::size_t limit = std::min(model.table_size(joint) / 8, 32 * kMaxBlock);
  std::vector<Var> wider;
  const auto union_fits = [&](Scope first, Scope second) {
    wider.clear();
    std::ranges::copy_if(joint, std::back_inserter(wider), [&](Var variable) {
      return std::ranges::count(first, variable) + std::ranges::count(second, variable) > 0;
    });
    return model.table_size(wider) <= limit;
  };
  std::vector<TableView> waiting(inputs.begin(), inputs.end());
  std::ranges::stable_sort(waiting, {},
                           [&](const TableView& input) { return model.table_size(input.scope); });
  while (!waiting.empty()) {
    InputGroup& group = groups.emplace_back();
    std::erase_if(waiting, [&](const TableView& input) {
      if (!union_fits(group.scope, input.scope) && !group.members.empty()) return false;
      group.scope = wider;
      group.members.push_back(input);
      return true;
    });
    const Scope block = joint.subspan(outer_axes(model, joint));
    const bool in_block = std::ranges::find_first_of(group.scope, block) != group.scope.end();
    const bool spread = in_block && union_fits(group.scope, block);
    if (spread) group.scope = wider;
    if (spread || group.members.size() > 1) group.entries.resize(model.table_size(group.scope));
  }
  return groups;
}

}  // namespace summax::eliminate
