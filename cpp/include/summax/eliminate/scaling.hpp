// Passes over whole tables, which hold either plain weights or their logs.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "summax/base/parallel.hpp"
#include "summax/eliminate/block_semirings.hpp"

namespace summax::eliminate {

enum class Form : std::uint8_t { plain, logs };

// Bounds on the logs of a table's nonzero weights.
struct Range {
  double low = 0;
  double high = 0;
};

inline constexpr std::size_t kPassChunk = std::size_t{1} << 15;

// Runs `task(begin, size)` over a table, on all threads if it is large.
void in_chunks(std::size_t size, Budget& budget, auto task) {
  if (size <= kPassChunk) return task(0, static_cast<std::ptrdiff_t>(size));
  checked_chunks(budget, size, kPassChunk, [&](std::size_t begin, std::size_t end) {
    task(begin, static_cast<std::ptrdiff_t>(end - begin));
  });
}

// `high` is kForbidden if every weight is zero.
inline Range range_of(std::span<const double> table, Form form, Budget& budget) {
  const double zero = form == Form::plain ? 0 : kForbidden;
  const auto scan = [&](std::size_t begin, std::size_t end) {
    if (begin > 0) budget.check();
    Lanes low = Lanes::Constant(kInfinity);
    Lanes high = Lanes::Constant(zero);
    const auto include = [&](const Lanes& lanes) {
      low = low.min((lanes > zero).select(lanes, kInfinity));
      high = high.max(lanes);
    };
    for (; begin + kLanes <= end; begin += kLanes) include(Lanes::Map(&table[begin]));
    if (begin < end) include(last_lanes(&table[begin], static_cast<std::ptrdiff_t>(end - begin)));
    return Range{low.minCoeff(), high.maxCoeff()};
  };
  Range range = scan(0, table.size() <= kPassChunk ? table.size() : 0);
  if (table.size() > kPassChunk) {
    for (const Range& part : map_chunks(budget, table.size(), kPassChunk, scan))
      range = {std::min(range.low, part.low), std::max(range.high, part.high)};
  }
  return form == Form::logs ? range : Range{std::log(range.low), std::log(range.high)};
}

// Divides the weights by exp(shift), and changes their form.
inline void rescale(std::span<double> table, Form from, Form to, double shift, Budget& budget) {
  if (from == to && shift == 0) return;
  in_chunks(table.size(), budget, [&](std::size_t begin, std::ptrdiff_t size) {
    Entries entries(table.data() + begin, size);
    if (from == Form::plain && to == Form::plain) {
      entries *= std::exp(-shift);
    } else if (from == Form::plain) {
      take_logs(entries.data(), size);
      entries -= shift;
    } else if (to == Form::logs) {
      entries -= shift;
    } else {
      // Eigen 3.4 takes exp(-inf) to a tiny positive number, which would let forbidden states in.
      transform_lanes(entries.data(), size, [&](const Lanes& logs) -> Lanes {
        const Lanes weights = (logs - shift).exp();
        return (weights > 1e-300).select(weights, 0);
      });
    }
  });
}

// Replaces `divisor` by `dividend` over it, where a zero divisor gives zero.
inline void divide_into(const double* dividend, std::span<double> divisor, Form form,
                        Budget& budget) {
  in_chunks(divisor.size(), budget, [&](std::size_t begin, std::size_t size) {
    const double* __restrict above = dividend + begin;
    double* __restrict below = divisor.data() + begin;
    if (form == Form::plain) {
      for (std::size_t i = 0; i < size; ++i) below[i] = above[i] / (below[i] > 0 ? below[i] : 1);
    } else {
      for (std::size_t i = 0; i < size; ++i) {
        below[i] = above[i] - (below[i] > kForbidden ? below[i] : 0);
      }
    }
  });
}

}  // namespace summax::eliminate
