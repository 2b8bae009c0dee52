// The poster's schedule for grids: squares grow from 2x2 to the whole, linked to their immediate
// neighbours. A round grows one side, by joining each window with the next one along it.
#pragma once

#include <algorithm>
#include <array>
#include <ranges>
#include <span>
#include <utility>

#include "summax/icc/schedule.hpp"
#include "summax/model/grid.hpp"

namespace summax::icc {

class GridSchedule : public Schedule {
 public:
  // `grid` is that of the whole model. With `skip`, windows thin out once their tables are small,
  // and each join then passes over several sizes.
  GridSchedule(Grid grid, bool skip) : grid_(std::move(grid)), skip_(skip) {}

  Round first(const Component& component) override {
    const auto rows = std::ranges::minmax(
        component.originals | std::views::transform([&](Var each) { return grid_.row(each); }));
    const auto columns = std::ranges::minmax(
        component.originals | std::views::transform([&](Var each) { return grid_.column(each); }));
    axes_ = {Axis{std::max(rows.max - rows.min, 1)}, Axis{std::max(columns.max - columns.min, 1)}};
    mean_rows_ = {};
    Round round = linked_windows(component.budget);
    for (Var variable = 0; variable < component.size(); ++variable) {
      const Var row = grid_.row(component.originals[variable]) - rows.min;
      const Var column = grid_.column(component.originals[variable]) - columns.min;
      for (Var top = std::max(row - 1, 0); top <= row && top < axes_[0].count; ++top) {
        for (Var left = std::max(column - 1, 0); left <= column && left < axes_[1].count; ++left) {
          round[top * axes_[1].count + left].variables.push_back(variable);
        }
      }
    }
    return round;
  }

  Round next(const Component& component, std::span<const Table> tables) override {
    const bool down =
        axes_[1].count == 1 || (axes_[0].count > 1 && axes_[0].length < axes_[1].length);
    Axis& axis = axes_[down ? 0 : 1];
    const std::array<Axis, 2> old = axes_;
    const Var step = skip_ && may_skip(axis, tables) ? 2 : 1;
    axis = {step == 2 ? (axis.count + 1) / 2 : axis.count - 1, axis.length + axis.stride,
            axis.stride * step};
    Round round = linked_windows(component.budget);
    for (Var row = 0; row < axes_[0].count; ++row) {
      for (Var column = 0; column < axes_[1].count; ++column) {
        // After a skip over an odd number of windows, the last two share one.
        const Var along = std::min((down ? row : column) * step, old[down ? 0 : 1].count - 2);
        const TableId base = down ? along * old[1].count + column : row * old[1].count + along;
        round[row * axes_[1].count + column].previous = {base, base + (down ? old[1].count : 1)};
      }
    }
    return round;
  }

 private:
  // Along one side: `count` windows of `length` cells, which start `stride` apart.
  struct Axis {
    Var count = 1;
    Var length = 2;
    Var stride = 1;
  };

  static constexpr double kFewRows = 64;
  static constexpr double kSlowGrowth = 1.2;

  // Once tables have stopped growing, and if neighbours would still overlap by over half.
  bool may_skip(const Axis& axis, std::span<const Table> tables) {
    const double mean =
        static_cast<double>(total_rows(tables)) / static_cast<double>(tables.size());
    const double before = mean_rows_[0];
    mean_rows_ = {mean_rows_[1], mean};
    // Along a strip with small tables, pruning has nothing more to give: any overlap will do.
    const bool strip = std::min(axes_[0].count, axes_[1].count) == 1 && mean <= kFewRows;
    return axis.count > 2 && axis.length >= (strip ? 1 : 3) * axis.stride + 2 &&
           (mean <= kFewRows || mean <= kSlowGrowth * before);
  }

  [[nodiscard]] Round linked_windows(Budget& budget) const {
    const TableId across = axes_[1].count;
    const TableId count = axes_[0].count * across;
    budget.require(kBytesPerWindow * count);
    Pacer pace(&budget);
    Round round(count);
    for (TableId window = 0; window < count; ++window) {
      pace();
      round[window].previous.emplace();
      auto& links = round[window].links.emplace();
      if ((window + 1) % across != 0) links.push_back(window + 1);
      if (window + across < count) links.push_back(window + across);
    }
    return round;
  }

  Grid grid_;
  bool skip_;
  std::array<Axis, 2> axes_;           // down, then across
  std::array<double, 2> mean_rows_{};  // of a table, in the two rounds before
};

}  // namespace summax::icc
