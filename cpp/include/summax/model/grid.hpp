// Recognises a rectangular grid from a model's scopes alone.
// Every factor of a recognised model is constant, unary, or on two cells that share a side.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <optional>
#include <vector>

#include "summax/base/breadth_first.hpp"
#include "summax/model/factor_graph.hpp"

namespace summax {

struct Grid {
  Var height = 0;
  Var width = 0;
  std::vector<Var> cells;  // by variable: row * width + column, each cell once

  [[nodiscard]] Var row(Var variable) const { return cells[variable] / width; }
  [[nodiscard]] Var column(Var variable) const { return cells[variable] % width; }

  [[nodiscard]] bool holds(const Model& model) const {
    for (FactorId id = 0; id < model.factor_count(); ++id) {
      const auto ends = model.scope(id);
      if (ends.size() < 2) continue;
      const Var down = std::abs(row(ends[0]) - row(ends[1]));
      const Var across = std::abs(column(ends[0]) - column(ends[1]));
      if (ends.size() > 2 || down + across != 1) return false;
    }
    return true;
  }
};

namespace detail {

// The only grid possible if variables are numbered row by row. It may lack edges.
inline std::optional<Grid> grid_by_numbering(const Model& model) {
  const Var count = model.variable_count();
  Var width = 1;
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    const auto ends = model.scope(id);
    if (ends.size() == 2) width = std::max(width, std::abs(ends[0] - ends[1]));
  }
  if (width == 1) width = std::max(count, 1);
  if (count % width != 0) return std::nullopt;
  return Grid{count / width, width, numbers_below(count)};
}

// -1 for the variables that `start` does not reach.
inline std::vector<Var> distances_from(const Lists<Var>& neighbours, Var start) {
  std::vector<Var> distances(neighbours.size(), -1);
  std::vector<Var> order;
  Var distance = 0;
  const auto claim = [&](Var other) {
    return distances[other] < 0 && (distances[other] = distance) >= 0;
  };
  breadth_first(start, order, claim, [&](Var from, auto reach) {
    distance = distances[from] + 1;
    std::ranges::for_each(neighbours[from], reach);
  });
  return distances;
}

// The only grid possible if no edge is missing: the distances from two corners fix each cell.
inline std::optional<Grid> grid_by_distances(const Model& model) {
  const Var count = model.variable_count();
  const Lists<Var> neighbours = FactorGraph(model).neighbours();
  std::size_t fewest = SIZE_MAX;
  for (Var each = 0; each < count; ++each) fewest = std::min(fewest, neighbours[each].size());
  std::vector<Var> corners = numbers_below(count);
  std::erase_if(corners, [&](Var each) { return neighbours[each].size() > fewest; });
  if (corners.size() != 2 && corners.size() != 4) return std::nullopt;
  const std::vector<Var> from_left = distances_from(neighbours, corners[0]);
  if (std::ranges::count(from_left, -1) > 0) return std::nullopt;
  const Var right = *std::ranges::min_element(std::span(corners).subspan(1), {},
                                              [&](Var corner) { return from_left[corner]; });
  const std::vector<Var> from_right = distances_from(neighbours, right);
  const Var width = from_left[right] + 1;
  if (count % width != 0) return std::nullopt;
  Grid grid{count / width, width, std::vector<Var>(count)};
  std::vector<bool> taken(count);
  for (Var variable = 0; variable < count; ++variable) {
    const Var row = (from_left[variable] + from_right[variable] - from_left[right]) / 2;
    const Var column = from_left[variable] - row;
    if (row >= grid.height || column >= width || taken[row * width + column]) return std::nullopt;
    grid.cells[variable] = row * width + column;
    taken[row * width + column] = true;
  }
  return grid;
}

}  // namespace detail

// Finds a whole grid in any order of variables, or one with edges missing that is numbered row by
// row. A chain is a grid of one row; a torus is not a grid.
inline std::optional<Grid> find_grid(const Model& model) {
  for (const auto guess : {detail::grid_by_numbering, detail::grid_by_distances}) {
    if (std::optional<Grid> grid = guess(model); grid && grid->holds(model)) return grid;
  }
  return std::nullopt;
}

}  // namespace summax
