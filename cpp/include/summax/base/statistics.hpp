// What each stage of a run has cost and gained.
#pragma once

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <string_view>
#include <vector>

namespace summax {

// A gain counts from the first finite score or bound.
struct StageCounts {
  std::string_view name;
  std::int64_t calls = 0;
  std::int64_t work = 0;
  double seconds = 0;
  double score_gain = 0;
  double bound_gain = 0;
};

class Statistics {
 public:
  // Adds the call that lay between two readings of a run's totals.
  void add(const StageCounts& before, const StageCounts& after) {
    const std::scoped_lock lock(mutex_);
    auto row = std::ranges::find(rows_, before.name, &StageCounts::name);
    if (row == rows_.end()) row = rows_.insert(row, {before.name});
    ++row->calls;
    row->work += after.work - before.work;
    row->seconds += after.seconds - before.seconds;
    row->score_gain += after.score_gain - before.score_gain;
    row->bound_gain += after.bound_gain - before.bound_gain;
  }
  // In the order in which the stages first ran. Read it once the run has ended.
  [[nodiscard]] const std::vector<StageCounts>& rows() const { return rows_; }

 private:
  std::mutex mutex_;
  std::vector<StageCounts> rows_;
};

}  // namespace summax
