// Constraint propagation: drops each row that has no partner in a linked table, to a fixpoint.
// The fixpoint is unique, so the order of work and the number of threads do not change it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "summax/base/lists.hpp"
#include "summax/icc/keys.hpp"
#include "summax/icc/row_table.hpp"

namespace summax::icc {

using TableId = std::int32_t;  // a position in a round
using TablePair = std::pair<TableId, TableId>;

class Propagation {
 public:
  Propagation(const Component& component, std::span<Table> tables, std::span<const TablePair> pairs)
      : component_(component),
        tables_(tables),
        alive_(tables.size(), Metered<Row>(component.budget), component.budget) {
    links_of_ = Lists<std::int32_t>::grouped(tables.size(), [&](auto emit) {
      for (int id = 0; id < std::ssize(pairs); ++id) {
        emit(pairs[id].first, id);
        emit(pairs[id].second, id);
      }
    });
    links_.reserve(pairs.size());
    for (const TablePair& pair : pairs) links_.emplace_back(pair, component.budget);
  }

  void run() {
    Budget& budget = component_.budget;
    const std::size_t rows = total_rows(tables_);
    spread(budget, tables_.size(), rows / 8, [&](std::size_t table) {
      alive_[table].resize(tables_[table].size());
      std::iota(alive_[table].begin(), alive_[table].end(), 0);
    });
    spread(budget, links_.size(), rows, [&](std::size_t link) { number_overlap(links_[link]); });
    for (auto shrunk = numbers_below(tables_.size()); !shrunk.empty();) shrunk = pass_on(shrunk);
    spread(budget, tables_.size(), rows / 8,
           [&](std::size_t table) { tables_[table].keep(alive_[table]); });
  }

 private:
  // The overlap's states are numbered once, so that propagation never looks at a row again.
  struct Link {
    Link(TablePair tables, Budget& budget)
        : ends{tables.first, tables.second},
          keys{Metered<Row>(budget), Metered<Row>(budget)},
          holders(budget) {}

    std::array<TableId, 2> ends;
    std::array<Metered<Row>, 2> keys;  // by end and row
    Metered<std::uint8_t> holders;     // by key: a bit for each end that has a live row with it
    std::uint8_t losers = 0;           // a bit for each end that has a live row with no partner
    bool queued = false;
  };
  static constexpr std::uint8_t kBothEnds = 3;

  void number_overlap(Link& link) const {
    const Table& first = tables_[link.ends[0]];
    const Table& second = tables_[link.ends[1]];
    const VariableSet overlap = first.variables & second.variables;
    KeyNumbers numbers(component_.budget, overlap.words(), first.size());
    Projection of_first(component_.orbits, first.variables, overlap);
    Projection of_second(component_.orbits, second.variables, overlap);
    link.keys[0].resize(first.size());
    link.keys[1].resize(second.size());
    for (Row row = 0; row < first.size(); ++row) {
      link.keys[0][row] = numbers.insert(of_first(first.row(row)));
    }
    // All the states that the first table lacks share one further number.
    for (Row row = 0; row < second.size(); ++row) {
      link.keys[1][row] = std::min(numbers.find(of_second(second.row(row))), numbers.size());
    }
    link.holders.resize(numbers.size() + 1);
  }

  void find_holders(Link& link) const {
    std::ranges::fill(link.holders, 0);
    std::uint8_t* holders = link.holders.data();
    for (const int end : {0, 1}) {
      const Row* keys = link.keys[end].data();
      for (const Row row : alive_[link.ends[end]]) holders[keys[row]] |= 1 << end;
    }
    std::uint8_t losers = 0;
    for (const std::uint8_t ends : link.holders) losers |= ends == kBothEnds ? 0 : ends;
    link.losers = losers;
  }

  // The semi-join.
  void drop_unmatched(TableId table) {
    Metered<Row>& alive = alive_[table];
    for (const std::int32_t id : links_of_[table]) {
      const Link& link = links_[id];
      const int end = link.ends[0] == table ? 0 : 1;
      if (!link.queued || (link.losers >> end & 1) == 0) continue;
      std::size_t kept = 0;
      for (const Row row : alive) {
        alive[kept] = row;
        kept += link.holders[link.keys[end][row]] == kBothEnds ? 1 : 0;
      }
      alive.resize(kept);
    }
  }

  // One wave: revisits the links of the tables that shrank, and returns those that shrink in turn.
  std::vector<TableId> pass_on(std::span<const TableId> shrunk) {
    std::vector<std::int32_t> queue;
    std::size_t rows = 0;
    for (const TableId table : shrunk) {
      rows += alive_[table].size();
      for (const std::int32_t id : links_of_[table]) {
        if (!std::exchange(links_[id].queued, true)) queue.push_back(id);
      }
    }
    constexpr std::size_t kCheaper = 16;  // than a row of a join, which spread() counts in
    spread(component_.budget, queue.size(), rows / kCheaper,
           [&](std::size_t index) { find_holders(links_[queue[index]]); });
    std::vector<TableId> losers;
    for (const std::int32_t id : queue) {
      for (const int end : {0, 1}) {
        if ((links_[id].losers >> end & 1) != 0) losers.push_back(links_[id].ends[end]);
      }
    }
    sort_distinct(losers);
    spread(component_.budget, losers.size(), rows / kCheaper,
           [&](std::size_t index) { drop_unmatched(losers[index]); });
    for (const std::int32_t id : queue) links_[id].queued = false;
    return losers;
  }

  const Component& component_;
  std::span<Table> tables_;
  Lists<std::int32_t> links_of_;
  Metered<Link> links_{component_.budget};
  Metered<Metered<Row>> alive_;  // by table, in rising order
};

}  // namespace summax::icc
