// The poster's mask M*: the surviving states of a window, as packed rows.
// Every optimum, restricted to the window, is a row or a relabelling of one. No orbit repeats.
#pragma once

#include <cstdint>
#include <span>

#include "summax/icc/component.hpp"
#include "summax/icc/metered.hpp"
#include "summax/icc/packing.hpp"

namespace summax::icc {

using Row = std::uint32_t;  // row numbers are much of a link's memory
inline constexpr Row kNoRow = ~Row{0};

inline void require_row_number(std::size_t count) {
  if (count >= kNoRow) throw LimitReached(Status::memory_limit, "a table has 2^32 rows");
}

// How far the plain sum of some factors' entries may be from what their authors meant.
struct Uncertainty {
  double rounding = 0;
  double magnitude = 0;
  double terms = 0;

  void add(const Term& term) {
    rounding += term.factor.rounding.at_most(term.magnitude);
    magnitude += term.magnitude;
    ++terms;
  }
  [[nodiscard]] double arithmetic() const { return terms * kEpsilon * magnitude; }
};

struct Table {
  // The table of no variables, whose one row is empty.
  explicit Table(Budget& budget) : words(budget), scores(1, 0.0, budget) {}

  // Every state of one variable, not yet scored.
  static Table of(const Component& component, Var variable) {
    Table table(component.budget);
    table.variables = component.packing.set_of({&variable, 1});
    const State count = component.orbits.group().size() > 1 ? 1 : component.model.states(variable);
    for (State state = 0; state < count; ++state) {
      table.words.push_back(static_cast<Word>(state) << component.packing[variable].shift);
    }
    table.scores.assign(count, 0);
    return table;
  }

  [[nodiscard]] Row size() const { return static_cast<Row>(scores.size()); }
  [[nodiscard]] const Word* row(Row index) const {
    return words.data() + index * variables.words();
  }

  void append(const Word* bits, double score) {
    require_row_number(scores.size());
    words.insert(words.end(), bits, bits + variables.words());
    scores.push_back(score);
  }
  // `kept` is in rising order.
  void keep(std::span<const Row> kept) {
    assert(std::ranges::is_sorted(kept));
    if (kept.size() == size()) return;
    const std::size_t width = variables.words();
    for (std::size_t index = 0; index < kept.size(); ++index) {
      const Word* source = row(kept[index]);
      for (std::size_t word = 0; word < width; ++word) words[index * width + word] = source[word];
      scores[index] = scores[kept[index]];
    }
    words.resize(kept.size() * width);
    scores.resize(kept.size());
    if (2 * scores.size() > scores.capacity()) return;
    words = Metered<Word>(words);
    scores = Metered<double>(scores);
  }

  VariableSet variables;
  VariableSet interior;  // the poster's S: no factor joins these to the outside
  VariableSet boundary;  // B(S): their other neighbours, so not the corners of a square
  Metered<Word> words;
  Metered<double> scores;   // by row: the finite sum of the factors that touch the interior
  Uncertainty uncertainty;  // of a score
};

inline std::size_t total_rows(std::span<const Table> tables) {
  return sum_over(tables, [](const Table& table) { return std::size_t{table.size()}; });
}

}  // namespace summax::icc
