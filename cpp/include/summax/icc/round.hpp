// The poster's ProcessFactor, for all the windows of a round at once.
#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "summax/base/lists.hpp"
#include "summax/icc/join.hpp"
#include "summax/icc/overlaps.hpp"
#include "summax/icc/propagation.hpp"
#include "summax/icc/schedule.hpp"

namespace summax::icc {

inline constexpr std::size_t kDefaultLinks = 4;

inline void check_round(const Component& component, const Round& round, std::size_t last_round) {
  if (round.empty()) {
    throw std::invalid_argument("the schedule ended before a window held every variable");
  }
  const auto check = [](std::span<const std::int32_t> numbers, std::size_t count,
                        const char* what) {
    for (const std::int32_t number : numbers) {
      if (number >= 0 && static_cast<std::size_t>(number) < count) continue;
      throw std::invalid_argument("the schedule names " + std::string(what) + " " +
                                  std::to_string(number) + ", of " + std::to_string(count));
    }
  };
  for (const Window& window : round) {
    check(window.variables, component.size(), "variable");
    if (window.previous) check(*window.previous, last_round, "previous table");
    if (window.links) check(*window.links, round.size(), "linked window");
  }
}

// Builds on the `previous` tables, adds the other `variables`, and conditions after each step.
inline Table process_factor(const Component& component, std::span<const Table> last_round,
                            std::span<const TableId> previous, std::span<const Var> variables) {
  Table table(component.budget);
  const Table* base = previous.empty() ? &table : &last_round[previous.front()];
  const auto grow = [&](const Table& added) {
    component.budget.check();
    table = Join(component, *base, added).run();
    base = &table;
  };
  for (std::size_t index = 1; index < previous.size(); ++index) grow(last_round[previous[index]]);
  for (const Var variable : variables) {
    if (!base->variables.contains(component.packing[variable])) {
      grow(Table::of(component, variable));
    }
  }
  if (base != &table) table = *base;
  return table;
}

// Each pair once.
inline std::vector<TablePair> links_of(const Component& component, const Round& round,
                                       std::span<const Table> tables) {
  std::vector<TablePair> pairs;
  std::optional<Overlaps> overlaps;
  for (TableId table = 0; table < std::ssize(round); ++table) {
    const auto& links = round[table].links;
    if (!links && !overlaps) overlaps.emplace(component, tables);
    if (table % 256 == 0) component.budget.check();
    for (const TableId other : links ? *links : overlaps->closest(table, kDefaultLinks)) {
      if (other != table) pairs.emplace_back(std::min(table, other), std::max(table, other));
    }
  }
  sort_distinct(pairs);
  return pairs;
}

inline std::vector<Table> process_round(const Component& component, const Round& round,
                                        std::span<const Table> last_round) {
  check_round(component, round, last_round.size());
  std::optional<Overlaps> overlaps;
  if (std::ranges::any_of(round, [](const Window& window) { return !window.previous; })) {
    overlaps.emplace(component, last_round);
  }
  std::vector<Table> tables;
  tables.reserve(round.size());
  Pacer pace(&component.budget);
  std::size_t work = total_rows(last_round);
  for (const Window& window : round) {
    pace();
    tables.emplace_back(component.budget);
    work += 16 * window.variables.size();
  }
  spread(component.budget, round.size(), work, [&](std::size_t index) {
    const Window& window = round[index];
    tables[index] = process_factor(
        component, last_round,
        window.previous ? *window.previous
                        : overlaps->within(component.packing.set_of(window.variables)),
        window.variables);
  });
  if (tables.size() > 1) Propagation(component, tables, links_of(component, round, tables)).run();
  return tables;
}

}  // namespace summax::icc
