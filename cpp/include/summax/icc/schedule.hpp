// A schedule chooses ICC's windows. It decides the speed and never the answer.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "summax/icc/component.hpp"
#include "summax/icc/propagation.hpp"
#include "summax/icc/row_table.hpp"

namespace summax::icc {

// The arguments of one ProcessFactor, over the union of its previous tables and `variables`.
struct Window {
  // Those that no previous table has are added one at a time, in this order.
  std::vector<Var> variables;
  // Positions in the last round, joined in this order. If unset: all that lie within `variables`.
  std::optional<std::vector<TableId>> previous;
  // Positions in this round. If unset: the few windows that overlap this one most.
  std::optional<std::vector<TableId>> links;
};

// Windows that are built at the same time, and then linked.
using Round = std::vector<Window>;

// What a window, its table and its links take beside their metered arrays.
inline constexpr double kBytesPerWindow = 640;

// Each component of a model gets one call of first(), then calls of next() until one window holds
// all its variables. An empty round, or a number out of range, is std::invalid_argument.
class Schedule {
 public:
  virtual ~Schedule() = default;
  virtual Round first(const Component& component) = 0;
  // `tables` are those of the last round, after propagation.
  virtual Round next(const Component& component, std::span<const Table> tables) = 0;
};

}  // namespace summax::icc
