// What each stage of a run has cost and gained.
#pragma once

#include <algorithm>
#include <cstdint>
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

// Adds to `rows` the call that lay between two readings of a run's totals.
inline void add_call(std::vector<StageCounts>& rows, const StageCounts& before,
                     const StageCounts& after) {
  auto row = std::ranges::find(rows, before.name, &StageCounts::name);
  if (row == rows.end()) row = rows.insert(row, {before.name});
  ++row->calls;
  row->work += after.work - before.work;
  row->seconds += after.seconds - before.seconds;
  row->score_gain += after.score_gain - before.score_gain;
  row->bound_gain += after.bound_gain - before.bound_gain;
}

}  // namespace summax
