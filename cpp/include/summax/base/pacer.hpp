// Keeps long loops open to the deadline, without reading the clock at every step.
#pragma once

#include "summax/base/budget.hpp"

namespace summax {

// Asks the budget after each stretch of work, so a few large tables count like many small ones.
class Pacer {
 public:
  // Without a budget it never stops.
  explicit Pacer(Budget* budget, std::size_t first_stretch = kStretch)
      : budget_(budget), stretch_(first_stretch) {}
  // Cuts short only a loop of a million steps, so that a smaller model always gets an answer.
  static Pacer patient(Budget* budget) { return Pacer(budget, kStepEntries << 20); }

  // Counts a step on this many table entries. True if it asked the budget, which may throw.
  bool operator()(std::size_t entries = 0) {
    if (budget_ == nullptr || !is_due(kStepEntries + entries)) return false;
    budget_->check();
    return true;
  }
  // Only counts, for a loop that asks the budget itself.
  bool is_due(std::size_t entries) {
    unchecked_ += entries;
    if (unchecked_ < stretch_) return false;
    unchecked_ = 0;
    stretch_ = kStretch;
    return true;
  }

 private:
  static constexpr std::size_t kStepEntries = 64;  // what a step costs before its first entry
  static constexpr std::size_t kStretch = std::size_t{1} << 18;

  Budget* budget_;
  std::size_t stretch_;
  std::size_t unchecked_ = 0;
};

}  // namespace summax
