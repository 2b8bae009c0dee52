// Parallel loops that pass exceptions on and stay open to cancellation.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <vector>

#include "summax/base/buffer.hpp"
#include "summax/base/pacer.hpp"

namespace summax {

// Runs `work(stopped)` on up to `threads` threads, of which only the caller is sure to come.
// `stopped` turns true once one of them has thrown.
void on_threads(Budget& budget, int threads, auto work) {
  std::atomic<bool> stopped{false};
  std::exception_ptr failure;
  const auto guarded = [&](auto step) {
    try {
      step();
    } catch (...) {
      if (!stopped.exchange(true)) failure = std::current_exception();
    }
  };
  const auto take_part = [&] { guarded([&] { work(stopped); }); };
  // Only the calling thread can see Ctrl-C, so it keeps watch while it waits.
  const auto watch = [&] { guarded([&] { budget.expired(); }); };
  Crew::of_size(budget.threads()).run(threads, std::cref(take_part), std::cref(watch));
  if (failure) std::rethrow_exception(failure);
}

// Runs `task(index)` for each index below `count`, in any order, and at most `at_once` at a time.
void parallel_for(Budget& budget, std::size_t count, auto task, std::size_t at_once = SIZE_MAX) {
  const auto threads = static_cast<int>(std::min<std::size_t>(budget.threads(), at_once));
  if (threads == 1 || count <= 1) {
    for (std::size_t index = 0; index < count; ++index) task(index);
    return;
  }
  std::atomic<std::size_t> next{0};
  on_threads(budget, threads, [&](const std::atomic<bool>& stopped) {
    for (std::size_t index = next++; index < count && !stopped; index = next++) task(index);
  });
}

// How many tasks may run at once if each needs `bytes`: one at least, so that whether memory
// suffices does not depend on the thread count.
inline int threads_that_fit(const Budget& budget, double bytes) {
  const double fitting = budget.memory_left() / (2 * bytes + 1);
  return static_cast<int>(std::clamp<double>(fitting, 1, budget.threads()));
}

// Runs `task(index, own)` with a fixed share of the memory in the budget `own`: an equal one, or
// the `wanted` bytes if that is more, in which case fewer tasks run at once. The first
// `alone` run in turn, each free to use all threads.
void parallel_subproblems(Budget& budget, std::size_t count, double wanted, auto task,
                          std::size_t alone = 0) {
  if (count == 0) return;
  const double left = budget.memory_left();
  const double fitting = wanted < left ? left / wanted : 1;
  const auto at_once = static_cast<std::size_t>(std::min(fitting, static_cast<double>(count)));
  const auto solve = [&](std::size_t index) {
    Budget own = budget.share(left / static_cast<double>(at_once));
    task(index, own);
  };
  for (std::size_t index = 0; index < alone; ++index) solve(index);
  parallel_for(budget, count - alone, [&](std::size_t index) { solve(alone + index); }, at_once);
}

// Runs `task(begin, end)` over [0, count) in one slice for each of `threads`. A thread starts with
// the same slice every time, which keeps that slice's data in its cache.
void parallel_slices(Budget& budget, int threads, std::size_t count, auto task) {
  if (threads == 1) return task(0, count);
  std::vector<std::atomic<bool>> taken(threads);
  on_threads(budget, threads, [&](const std::atomic<bool>& stopped) {
    for (int step = 0; step < threads && !stopped; ++step) {
      const std::size_t slice = (Crew::member() + step) % threads;
      if (taken[slice] || taken[slice].exchange(true)) continue;
      task(count * slice / threads, count * (slice + 1) / threads);
    }
  });
}

// Runs `task(begin, end)` over [0, count) in chunks that do not depend on the thread count.
void parallel_chunks(Budget& budget, std::size_t count, std::size_t chunk, auto task,
                     std::size_t at_once = SIZE_MAX) {
  const auto run = [&](std::size_t index) {
    task(index * chunk, std::min(count, (index + 1) * chunk));
  };
  parallel_for(budget, (count + chunk - 1) / chunk, run, at_once);
}

// The same, and returns what `task` does for each chunk, in order.
auto map_chunks(Budget& budget, std::size_t count, std::size_t chunk, auto task) {
  std::vector<decltype(task(count, count))> results((count + chunk - 1) / chunk);
  parallel_chunks(budget, count, chunk, [&](std::size_t begin, std::size_t end) {
    results[begin / chunk] = task(begin, end);
  });
  return results;
}

// As parallel_chunks, but a limit ends it with LimitReached before the next chunk.
void checked_chunks(Budget& budget, std::size_t count, std::size_t chunk, auto task) {
  parallel_chunks(budget, count, chunk, [&](std::size_t begin, std::size_t end) {
    budget.check();
    task(begin, end);
  });
}

// Appends zeros up to `size`. First touching gigabytes takes seconds, so it can be cancelled.
template <class T>
void grow_with_zeros(Buffer<T>& buffer, std::size_t size, Budget& budget, T zero = 0) {
  const std::size_t first = buffer.size();
  buffer.resize(size);
  try {
    checked_chunks(budget, size - first, (std::size_t{1} << 21) / sizeof(T),
                   [&](auto begin, auto end) {
                     std::fill_n(buffer.data() + first + begin, end - begin, zero);
                   });
  } catch (...) {
    buffer.resize(first);
    throw;
  }
}

}  // namespace summax
