// The cheapest cuts of a binary grid's strips of two rows or two columns, for RPM.
// A strip and its field node form a planar graph. Dynamic programming finds the cut that a matching
// would, many times faster.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace summax::rpm {

using Cost = std::int64_t;  // whole, so that bounds are exact

class Strips {
 public:
  // `costs` holds, row by row: each cell's cost of label 1, then the costs of cutting the edges
  // across, then of those down.
  Strips(std::span<const Cost> costs, std::ptrdiff_t height, std::ptrdiff_t width, bool columns)
      : lines_(columns ? width : height), length_(columns ? height : width), choices_(length_) {
    const auto plane = [&](std::ptrdiff_t start, std::ptrdiff_t row_size) {
      return Plane{costs.data() + start, columns ? 1 : row_size, columns ? row_size : 1};
    };
    const Plane across = plane(height * width, width - 1);
    const Plane down = plane(height * width + height * (width - 1), width);
    field_ = plane(0, width);
    rails_ = columns ? down : across;
    rungs_ = columns ? across : down;
  }

  // Gives each strip in turn its best labels, with the rest held; ties keep the present ones. With
  // an `offset` of 1, the first strip is a single line.
  void sweep(bool* labels, int offset) {
    for (std::ptrdiff_t line = -offset; line < lines_; line += 2) {
      const std::ptrdiff_t first = std::max<std::ptrdiff_t>(line, 0);
      solve(labels, first, std::min(line + 2, lines_) - first == 2);
    }
  }

 private:
  struct Plane {
    const Cost* costs = nullptr;
    std::ptrdiff_t line_step = 0;
    std::ptrdiff_t place_step = 0;

    [[nodiscard]] std::ptrdiff_t index(std::ptrdiff_t line, std::ptrdiff_t place) const {
      return line * line_step + place * place_step;
    }
    Cost operator()(std::ptrdiff_t line, std::ptrdiff_t place) const {
      return costs[index(line, place)];
    }
  };
  using Costs = std::array<Cost, 4>;  // by state: a bit for each line whose label is to change

  // What cutting an edge adds to the present cost: less, if it is cut already.
  static Cost change(Cost cost, bool cut) { return cut ? -cost : cost; }

  // What changing one cell adds on its field edge and on its rungs.
  Cost flip_cost(const bool* labels, std::ptrdiff_t line, std::ptrdiff_t place) const {
    const bool own = labels[field_.index(line, place)];
    Cost cost = change(field_(line, place), own);
    for (const std::ptrdiff_t other : {line - 1, line + 1}) {
      if (other < 0 || other >= lines_) continue;
      cost +=
          change(rungs_(std::min(line, other), place), own != labels[field_.index(other, place)]);
    }
    return cost;
  }

  void solve(bool* labels, std::ptrdiff_t top, bool pair) {
    const auto label = [&](int side, std::ptrdiff_t place) -> bool& {
      return labels[field_.index(top + side, place)];
    };
    const int states = pair ? 4 : 2;
    Costs best{};
    for (std::ptrdiff_t place = 0; place < length_; ++place) {
      Costs own{};
      Costs step{};
      for (int side = 0; side < states / 2; ++side) {
        own[1 + side] = flip_cost(labels, top + side, place);
        if (place == 0) continue;
        step[1 + side] =
            change(rails_(top + side, place - 1), label(side, place - 1) != label(side, place));
      }
      step[3] = step[1] + step[2];
      if (pair) {
        own[3] =
            own[1] + own[2] - 2 * change(rungs_(top, place), label(0, place) != label(1, place));
      }
      const Costs before = best;
      for (int state = 0; state < states; ++state) {
        int choice = 0;
        for (int from = 1; from < states; ++from) {
          if (before[from] + step[from ^ state] < before[choice] + step[choice ^ state]) {
            choice = from;
          }
        }
        choices_[place][state] = static_cast<std::uint8_t>(choice);
        best[state] = before[choice] + step[choice ^ state] + own[state];
      }
    }
    auto state = std::min_element(best.begin(), best.begin() + states) - best.begin();
    for (std::ptrdiff_t place = length_; place-- > 0; state = choices_[place][state]) {
      for (int side = 0; side < states / 2; ++side) label(side, place) ^= (state >> side & 1) != 0;
    }
  }

  std::ptrdiff_t lines_;
  std::ptrdiff_t length_;
  Plane field_;
  Plane rails_;  // along a line
  Plane rungs_;  // from a line to the next
  std::vector<std::array<std::uint8_t, 4>> choices_;
};

}  // namespace summax::rpm
