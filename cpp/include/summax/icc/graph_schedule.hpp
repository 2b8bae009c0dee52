// A schedule for any sparse graph. Windows start as neighbourhoods, and the ones that can do so
// most cheaply grow by an overlapping window. On a tree this eats inwards from the leaves, and on
// a lattice it grows compact, overlapping patches as the grid schedule does.
#pragma once

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>
#include <vector>

#include "summax/icc/overlaps.hpp"
#include "summax/icc/schedule.hpp"
#include "summax/model/table.hpp"

namespace summax::icc {

class GraphSchedule : public Schedule {
 public:
  // A variable with its neighbours, where that is small. Factors that these miss get a window each.
  Round first(const Component& component) override {
    Round round;
    Pacer pace(&component.budget);
    const auto add = [&](std::span<const Var> variables) -> Window& {
      pace();
      component.budget.require(kBytesPerWindow * static_cast<double>(round.size()));
      return round.emplace_back(
          Window{{variables.begin(), variables.end()}, std::vector<TableId>{}, std::nullopt});
    };
    std::vector<bool> covered(component.size());
    for (Var variable = 0; variable < component.size(); ++variable) {
      const double states = component.model.states(variable) *
                            entry_count(component.model, component.neighbours[variable]);
      covered[variable] = states <= kSmallTable || component.neighbours[variable].empty();
      if (covered[variable]) add(component.neighbours[variable]).variables.push_back(variable);
    }
    for (const Term& term : component.terms) {
      const auto scope = term.factor.scope;
      if (scope.size() > 1 &&
          std::ranges::none_of(scope, [&](Var each) { return covered[each]; })) {
        add(scope);
      }
    }
    return round;
  }

  Round next(const Component& component, std::span<const Table> tables) override {
    const Overlaps overlaps(component, tables);
    std::vector<std::vector<Move>> moves(tables.size());
    spread(component.budget, tables.size(), 64 * tables.size(), [&](std::size_t table) {
      moves[table] = moves_of(component, tables, overlaps, static_cast<TableId>(table));
    });
    std::vector<bool> gone = swallowed(tables, moves);
    Round round;
    const auto add = [&](std::vector<TableId> previous) {
      round.push_back({{}, std::move(previous), std::nullopt});
    };
    // Two windows whose union is no dearer than they are give way to it.
    for (TableId table = 0; table < std::ssize(tables); ++table) {
      for (const Move& move : moves[table]) {
        if (gone[table] || gone[move.partner] || !move.free) continue;
        add({table, move.partner});
        gone[table] = gone[move.partner] = true;
      }
    }
    const double allowance = allowance_for(moves, gone);
    for (TableId table = 0; table < std::ssize(tables); ++table) {
      if (gone[table]) continue;
      const Move* move = cheapest(moves[table], gone);
      if (move == nullptr || move->cost > allowance) {
        add({table});
        continue;
      }
      const Move* reply = cheapest(moves[move->partner], gone);
      const bool twice = move->partner < table && reply != nullptr && reply->partner == table;
      if (!twice) add({table, move->partner});
    }
    return round;
  }

 private:
  static constexpr double kSmallTable = 256;
  static constexpr std::size_t kPartners = 12;
  static constexpr std::size_t kOneIn = 3;  // windows, at least, changes in a round

  struct Move {
    TableId partner;
    double cost;  // log2 of an estimate of the union's rows
    bool free;
  };

  // log2 of the number of states of the variables that have a neighbour outside `window`.
  static double rim_bits(const Component& component, const VariableSet& window,
                         const VariableSet& interior) {
    const VariableSet open = window - interior;
    double bits = 0;
    component.packing.for_each(open - component.enclosed(open, window), [&](Var variable) {
      bits += std::log2(component.model.states(variable));
    });
    return std::round(bits * 16) / 16;  // so that the order of the sum breaks no tie
  }

  // Cheapest first.
  static std::vector<Move> moves_of(const Component& component, std::span<const Table> tables,
                                    const Overlaps& overlaps, TableId table) {
    const Table& own = tables[table];
    const double own_bits = rim_bits(component, own.variables, own.interior);
    std::vector<Move> moves;
    for (const TableId partner : overlaps.closest(table, kPartners)) {
      const Table& other = tables[partner];
      const double bits =
          rim_bits(component, own.variables | other.variables, own.interior | other.interior);
      const double pairs = static_cast<double>(own.size()) * other.size();
      const bool free = pairs <= kSmallTable / 4 || bits <= own_bits;
      moves.push_back({partner, std::min(bits, std::log2(pairs)), free});
    }
    std::ranges::stable_sort(moves, {}, &Move::cost);
    return moves;
  }

  // The windows that lie within another. Of equal ones, the first stays.
  static std::vector<bool> swallowed(std::span<const Table> tables,
                                     std::span<const std::vector<Move>> moves) {
    std::vector<bool> gone(tables.size());
    for (TableId table = 0; table < std::ssize(tables); ++table) {
      gone[table] = std::ranges::any_of(moves[table], [&](const Move& move) {
        const VariableSet& other = tables[move.partner].variables;
        return other.contains(tables[table].variables) &&
               (move.partner < table || other != tables[table].variables);
      });
    }
    return gone;
  }

  static const Move* cheapest(std::span<const Move> moves, const std::vector<bool>& gone) {
    const auto move = std::ranges::find_if(moves, [&](Move each) { return !gone[each.partner]; });
    return move == moves.end() ? nullptr : &*move;
  }

  // The cost up to which windows grow: none, if enough have gone for nothing.
  static double allowance_for(std::span<const std::vector<Move>> moves,
                              const std::vector<bool>& gone) {
    std::vector<double> costs;
    for (std::size_t table = 0; table < moves.size(); ++table) {
      const Move* move = cheapest(moves[table], gone);
      costs.push_back(gone[table] ? -1 : move != nullptr ? move->cost : kInfinity);
    }
    const auto chosen = costs.begin() + std::ssize(costs) / static_cast<int>(kOneIn);
    std::ranges::nth_element(costs, chosen);
    return *chosen;
  }
};

}  // namespace summax::icc
