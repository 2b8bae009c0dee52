// The general kernel: a table of any shape, plus a log weight for each state of each axis, reduced
// to one axis. It sums plain weights, and redoes in logs any result that underflow could touch.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "summax/kernels/semirings.hpp"

namespace summax::kernels {

// Log entries that count `scale` times, which leaves forbidden ones forbidden.
struct ScaledTable {
  std::span<const double> entries;
  double scale = 1;
  const double* weights = nullptr;  // what write_weights gives, if the caller keeps it

  double operator[](std::size_t index) const {
    return entries[index] == kForbidden ? kForbidden : scale * entries[index];
  }
  // Writes the entries as weights of at most 1, followed by the log of their divisor.
  void write_weights(double* out) const {
    const std::size_t size = entries.size();
    for (std::size_t index = 0; index < size; ++index) out[index] = (*this)[index];
    out[size] = write_exps({out, size}, out);
  }
};

class FactorKernel {
 public:
  using Axes = std::uint64_t;  // a bit for each axis
  static constexpr Axes kAllAxes = ~Axes{0};
  static constexpr int kNoAxis = -1;

  // Starts on a table. The caller then adds its axes in order.
  void open(const ScaledTable& table) {
    table_ = table;
    logs_ = table.scale == 1 ? table.entries.data() : nullptr;
    arity_ = 0;
  }
  std::span<double> add_axis(State states) {
    starts_[arity_ + 1] = starts_[arity_] + states;
    room(axis_logs_, starts_[arity_ + 1]);
    return edit_axis(arity_++);
  }
  std::span<double> edit_axis(int axis) {
    weighed_ &= ~(Axes{1} << axis);
    return {axis_logs_.data() + starts_[axis], states(axis)};
  }

  // Sums out the axes that are not `maximised`, then maximises out the rest, but for `kept`, whose
  // own weights are left out. States at which `relevant` is forbidden may get any finite value.
  std::span<double> reduce(int kept, Axes maximised, const double* relevant = nullptr) {
    const Axes others = ((Axes{1} << arity_) - 1) & ~(kept == kNoAxis ? 0 : Axes{1} << kept);
    const Axes summed = others & ~maximised;
    if (summed != 0) {
      const double shift = weigh(others);
      const auto out = fold<SumProduct, MaxProduct>(table_.weights, axis_weights_, others, summed);
      if (take_logs(out, shift, relevant)) return out;
    }
    return fold<LogSum, MaxSum>(logs(), axis_logs_, others, summed);
  }

  // The table plus the log weights of all its axes.
  void write_joint(std::span<double> out) {
    std::copy_n(logs(), out.size(), out.begin());
    std::size_t inner = out.size();
    for (int axis = 0; axis < arity_; ++axis) {
      inner /= states(axis);
      for (std::size_t index = 0; index < out.size(); ++index) {
        out[index] += axis_logs_[starts_[axis] + index / inner % states(axis)];
      }
    }
  }

  std::span<const double> log_table() { return {logs(), table_.entries.size()}; }

 private:
  // Terms lost to underflow are below 1e-307 each, so a result above this is good to the last bit.
  static constexpr double kSafeWeight = 1e-270;

  [[nodiscard]] std::size_t states(int axis) const { return starts_[axis + 1] - starts_[axis]; }

  const double* logs() {
    if (logs_ == nullptr) {
      double* scaled = room(table_logs_, table_.entries.size());
      for (std::size_t index = 0; index < table_.entries.size(); ++index) {
        scaled[index] = table_[index];
      }
      logs_ = scaled;
    }
    return logs_;
  }

  // Readies the plain weights of the table and of `axes`, and returns the log of their divisor.
  double weigh(Axes axes) {
    const std::size_t size = table_.entries.size();
    if (table_.weights == nullptr) {
      table_.write_weights(room(table_weights_, size + 1));
      table_.weights = table_weights_.data();
    }
    room(axis_weights_, starts_[arity_]);
    double shift = table_.weights[size];
    for (int axis = 0; axis < arity_; ++axis) {
      if ((axes >> axis & 1) == 0) continue;
      if ((weighed_ >> axis & 1) == 0) {
        const std::span logs(&axis_logs_[starts_[axis]], states(axis));
        shifts_[axis] = write_exps(logs, &axis_weights_[starts_[axis]]);
      }
      shift += shifts_[axis];
    }
    weighed_ |= axes;
    return shift;
  }

  static bool take_logs(std::span<double> weights, double shift, const double* relevant) {
    for (std::size_t state = 0; state < weights.size(); ++state) {
      if (weights[state] >= kSafeWeight) continue;
      if (relevant == nullptr || relevant[state] != kForbidden) return false;
      weights[state] = 1;
    }
    Row row(weights.data(), std::ssize(weights));
    if (weights.size() >= 4) {
      row = row.log() + shift;
    } else {
      for (double& weight : weights) weight = std::log(weight) + shift;
    }
    return true;
  }

  // Outer axes go first, so that the largest contractions run along contiguous memory.
  template <class Sum, class Max>
  std::span<double> fold(const double* table, const std::vector<double>& weights, Axes axes,
                         Axes summed) {
    if (arity_ == 2 && axes != 3) {
      const int axis = static_cast<int>(axes >> 1);
      const AxisShape shape{axis == 0 ? 1 : states(0), states(axis), axis == 0 ? states(1) : 1};
      double* out = room(partial_[0], states(1 - axis));
      if (summed != 0) {
        contract<Sum>(table, shape, &weights[starts_[axis]], out);
      } else {
        contract<Max>(table, shape, &weights[starts_[axis]], out);
      }
      return {out, states(1 - axis)};
    }
    std::size_t size = table_.entries.size();
    Axes gone = 0;
    int turn = 0;
    for (const Axes group : {summed, axes & ~summed}) {
      std::size_t outer = 1;
      for (int axis = 0; group >> axis != 0; ++axis) {
        if ((group >> axis & 1) == 0) {
          if ((gone >> axis & 1) == 0) outer *= states(axis);
          continue;
        }
        size = static_cast<std::uint32_t>(size) / static_cast<std::uint32_t>(states(axis));
        const AxisShape shape{outer, states(axis), size / outer};
        double* out = room(partial_[turn ^= 1], size);
        (group == summed ? contract<Sum> : contract<Max>)(table, shape, &weights[starts_[axis]],
                                                          out);
        table = out;
      }
      gone = group;
    }
    return {partial_[turn].data(), size};
  }

  ScaledTable table_;
  const double* logs_ = nullptr;
  int arity_ = 0;
  Axes weighed_ = 0;
  std::array<std::size_t, 32> starts_{};  // a table of 2^30 entries has at most 30 real axes
  std::array<double, 32> shifts_{};
  std::vector<double> axis_logs_;
  std::vector<double> axis_weights_;
  std::vector<double> table_logs_;
  std::vector<double> table_weights_;
  std::array<std::vector<double>, 2> partial_;
};

}  // namespace summax::kernels
