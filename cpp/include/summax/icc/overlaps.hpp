// Finds the tables that overlap or lie within a window, without comparing all pairs.
#pragma once

#include <algorithm>
#include <span>
#include <tuple>
#include <vector>

#include "summax/base/lists.hpp"
#include "summax/icc/propagation.hpp"
#include "summax/icc/row_table.hpp"

namespace summax::icc {

class Overlaps {
 public:
  Overlaps(const Component& component, std::span<const Table> tables)
      : tables_(tables), holders_(Lists<Holder>::grouped(component.packing.words(), [&](auto emit) {
          for (TableId table = 0; table < std::ssize(tables); ++table) {
            for (const auto part : tables[table].variables.parts()) {
              emit(part.word, Holder{table, part.mask});
            }
          }
        })) {}

  // In rising order.
  [[nodiscard]] std::vector<TableId> within(const VariableSet& window) const {
    std::vector<TableId> found;
    for (const auto part : window.parts()) {
      for (const Holder& holder : holders_[part.word]) {
        const VariableSet& variables = tables_[holder.table].variables;
        if (variables.parts()[0].word == part.word && window.contains(variables)) {
          found.push_back(holder.table);
        }
      }
    }
    std::ranges::sort(found);
    return found;
  }

  // Up to `count` other tables, those that share the most bits with `table` first.
  [[nodiscard]] std::vector<TableId> closest(TableId table, std::size_t count) const {
    std::vector<TableId> others;
    for (const auto part : tables_[table].variables.parts()) {
      const auto holders = holders_[part.word];
      const std::size_t own =
          std::ranges::lower_bound(holders, table, {}, &Holder::table) - holders.begin();
      const std::size_t end = std::min(holders.size(), own + kReach + 1);
      for (std::size_t place = own - std::min(own, kReach); place < end; ++place) {
        if (place != own && (holders[place].mask & part.mask) != 0) {
          others.push_back(holders[place].table);
        }
      }
    }
    sort_distinct(others);
    std::vector<std::tuple<int, TableId, TableId>> ranked;
    ranked.reserve(others.size());
    for (const TableId other : others) {
      const int shared = (tables_[table].variables & tables_[other].variables).bits();
      ranked.emplace_back(-shared, std::abs(other - table), other);
    }
    std::ranges::sort(ranked);
    others.resize(std::min(count, others.size()));
    for (std::size_t rank = 0; rank < others.size(); ++rank) {
      others[rank] = std::get<2>(ranked[rank]);
    }
    return others;
  }

 private:
  struct Holder {
    TableId table;
    Word mask;
  };
  // Keeps the search linear round a hub. Among this many holders of a word, two must overlap.
  static constexpr std::size_t kReach = kWordBits;

  std::span<const Table> tables_;
  Lists<Holder> holders_;  // by word, in rising order of table
};

}  // namespace summax::icc
