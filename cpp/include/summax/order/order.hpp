// An elimination order and its cost.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "summax/base/pacer.hpp"
#include "summax/model/table.hpp"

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

inline std::vector<Var> positions_in(std::span<const Var> order) {
  std::vector<Var> position(order.size());
  for (Var step = 0; step < std::ssize(order); ++step) position[order[step]] = step;
  return position;
}

}  // namespace summax
