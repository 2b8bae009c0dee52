// Rows of states for a list of variables, stored by column so that table look-ups vectorise.
#pragma once

#include <algorithm>
#include <span>

#include "summax/base/random.hpp"
#include "summax/model/model.hpp"

namespace summax {

class Contexts {
 public:
  using Cell = std::uint16_t;

  Contexts() = default;
  Contexts(std::span<const Var> variables, std::size_t rows)
      : variables_(variables), rows_(rows), cells_(variables.size() * rows) {}

  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] double bytes() const { return 2.0 * static_cast<double>(cells_.size()); }
  Cell* column(Var variable) { return cells_.data() + place(variable) * rows_; }
  [[nodiscard]] const Cell* column(Var variable) const {
    return cells_.data() + place(variable) * rows_;
  }

  // For rows from `begin`, the position in a row-major table over `scope`, with `own` (which has no
  // column) at state 0. Returns the stride of `own`. Where the table has more than 2^64 entries,
  // `hashed` turns the positions into hashes.
  template <class Position>
  Position locate(const Model& model, std::span<const Var> scope, Var own, std::size_t begin,
                  std::span<Position> positions, bool hashed = false) const {
    std::ranges::fill(positions, 0);
    Position stride = 1;
    Position own_stride = 0;
    for (auto variable = scope.rbegin(); variable != scope.rend(); ++variable) {
      if (hashed) stride = scramble(*variable + 1);
      if (*variable == own) {
        own_stride = stride;
      } else if (model.states(*variable) > 1) {
        const Cell* cells = column(*variable) + begin;
        for (std::size_t row = 0; row < positions.size(); ++row)
          positions[row] += stride * cells[row];
      }
      stride *= model.states(*variable);
    }
    return own_stride;
  }

 private:
  [[nodiscard]] std::size_t place(Var variable) const {
    return std::ranges::find(variables_, variable) - variables_.begin();
  }

  std::span<const Var> variables_;
  std::size_t rows_ = 0;
  Buffer<Cell> cells_;
};

}  // namespace summax
