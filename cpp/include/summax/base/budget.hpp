// One run's deadline, memory allowance, threads, seed, cancellation and progress.
// Every member may be called from any thread of the run.
#pragma once

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "summax/base/crew.hpp"
#include "summax/base/types.hpp"

namespace summax {

// Thrown by work that has no partial result. Solvers that hold one catch it and return that.
struct LimitReached : std::runtime_error {
  LimitReached(Status limit, const std::string& cause) : std::runtime_error(cause), status(limit) {}
  Status status;
};

struct TracePoint {
  double seconds;
  double value;
  double bound;
};

struct Limits {
  double seconds = kInfinity;
  double bytes = 8e9;  // a double, since the size of a hopeless table overflows any integer
  int threads = 0;     // 0 takes OpenMP's default
  std::uint64_t seed = 0;
  // Asked for each amount of memory that is within `bytes`, on any thread. False refuses it.
  std::function<bool(double)> grants{};
};

class Budget {
 public:
  // Called about every 50 ms on the thread that made the budget. False cancels the run.
  using Watcher = std::function<bool(const TracePoint&)>;

  // Counts bytes against the allowance for as long as it lives.
  class Reservation {
   public:
    Reservation() = default;
    Reservation(Budget& budget, double bytes) : Reservation(&budget, bytes) {}
    // Without a budget it counts nothing.
    Reservation(Budget* budget, double bytes) : budget_(budget) {
      if (budget != nullptr) grow(bytes);
    }
    Reservation(Reservation&& other) noexcept { *this = std::move(other); }
    Reservation& operator=(Reservation&& other) noexcept {
      std::swap(budget_, other.budget_);
      std::swap(bytes_, other.bytes_);
      return *this;
    }
    ~Reservation() {
      if (budget_ != nullptr) budget_->give_back(bytes_);
    }
    // A negative amount gives memory back.
    void grow(double bytes) {
      bytes > 0 ? budget_->take(bytes) : budget_->give_back(-bytes);
      bytes_ += bytes;
    }

   private:
    Budget* budget_ = nullptr;
    double bytes_ = 0;
  };

  explicit Budget(const Limits& limits = {}, Watcher watcher = {})
      : limits_(limits), watcher_(std::move(watcher)) {
    if (limits_.threads <= 0) limits_.threads = omp_get_max_threads();
  }

  // A part of this run with its own trace: for a subproblem, whose scores are not the caller's.
  [[nodiscard]] Budget part() { return {*this, limits_.bytes, &used_}; }
  // A part that has `bytes` to itself, so that what runs beside it cannot change its choices.
  [[nodiscard]] Budget share(double bytes) { return {*this, bytes, nullptr}; }

  // Runs `step(budget)`, the last that turns what was done into an answer. Past the deadline, it
  // gets a moment more.
  template <class Step>
  auto with_grace(Step step) {
    constexpr double kGraceSeconds = 0.25;
    if (!expired()) return step(*this);
    Budget grace({kGraceSeconds, memory_left(), limits_.threads, limits_.seed});
    return step(grace);
  }

  // Passes what is recorded here on to the parent, as part of a model whose rest adds these
  // amounts.
  void relay(double value, double bound) { rest_ = {0, value, bound}; }

  // 1 inside a parallel loop, where the threads are already at work.
  [[nodiscard]] int threads() const { return Crew::at_work() ? 1 : limits_.threads; }
  [[nodiscard]] std::uint64_t seed() const { return limits_.seed; }
  [[nodiscard]] bool has_deadline() const { return limits_.seconds < kInfinity; }
  // For reports only. The clock may end a run, but no choice within one depends on it.
  [[nodiscard]] double seconds() const {
    return std::chrono::duration<double>(Clock::now() - start_).count();
  }

  // True from the deadline or a cancellation on. It reads the clock, so ask every 10 us to 50 ms.
  bool expired() {
    if (parent_ != nullptr) return parent_->expired();
    if (expired_) return true;
    const double now = seconds();
    if (now >= limits_.seconds || !watch(now)) expired_ = true;
    return expired_;
  }
  void check() {
    if (expired()) throw LimitReached(Status::time_limit, "the time limit was reached");
  }

  [[nodiscard]] double memory_limit() const { return limits_.bytes; }
  [[nodiscard]] double memory_left() const { return limits_.bytes - used_; }
  void require(double bytes) const {
    if (bytes > memory_left() || (limits_.grants && !limits_.grants(bytes))) refuse();
  }
  [[nodiscard]] Reservation reserve(double bytes) { return {*this, bytes}; }
  // Counts bytes until the run ends.
  void take(double bytes) {
    require(bytes);
    double used = used_;
    do {  // another thread may have taken some since
      if (bytes > limits_.bytes - used) refuse();
    } while (!used_.compare_exchange_weak(used, used + bytes));
  }

  // Notes a score that was attained and a bound that holds. The trace keeps the best of each.
  void record(double value, double bound) {
    const std::scoped_lock lock(trace_mutex_);
    if (value <= best_.value && bound >= best_.bound) return;
    best_ = {seconds(), std::max(value, best_.value), std::min(bound, best_.bound)};
    trace_.push_back(best_);
    if (rest_) parent_->record(best_.value + rest_->value, best_.bound + rest_->bound);
  }
  [[nodiscard]] std::vector<TracePoint> trace() const {
    const std::scoped_lock lock(trace_mutex_);
    return trace_;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr double kWatchInterval = 0.05;

  Budget(Budget& parent, double bytes, std::atomic<double>* used)
      : limits_(parent.limits_), parent_(&parent), used_(used != nullptr ? *used : own_used_) {
    limits_.bytes = bytes;
  }

  [[noreturn]] static void refuse() {
    throw LimitReached(Status::memory_limit, "the memory limit was reached");
  }
  void give_back(double bytes) { used_ -= bytes; }

  bool watch(double now) {
    if (!watcher_ || std::this_thread::get_id() != owner_ || now < next_watch_) return true;
    next_watch_ = now + kWatchInterval;
    std::unique_lock lock(trace_mutex_);
    const TracePoint point{now, best_.value, best_.bound};
    lock.unlock();
    return watcher_(point);
  }

  Limits limits_;
  Watcher watcher_;
  Budget* parent_ = nullptr;
  Clock::time_point start_ = Clock::now();
  std::thread::id owner_ = std::this_thread::get_id();
  double next_watch_ = kWatchInterval;
  std::atomic<bool> expired_{false};
  std::atomic<double> own_used_{0};
  std::atomic<double>& used_ = own_used_;
  std::optional<TracePoint> rest_;
  mutable std::mutex trace_mutex_;
  TracePoint best_{0, kForbidden, kInfinity};
  std::vector<TracePoint> trace_;
};

// Runs a step that the run can go on without. False if memory was too short for it.
template <class Step>
bool unless_out_of_memory(Step step) {
  try {
    step();
    return true;
  } catch (const LimitReached& limit) {
    if (limit.status != Status::memory_limit) throw;
    return false;
  }
}

// Asks the budget after each stretch of work, so that a few large tables count like many small
// ones.
class Pacer {
 public:
  // Without a budget it never stops.
  explicit Pacer(Budget* budget, std::size_t first_stretch = kStretch)
      : budget_(budget), stretch_(first_stretch) {}
  // Cuts short only a loop of a million steps, so that a smaller model always gets an answer.
  static Pacer patient(Budget* budget) { return Pacer(budget, kStepEntries << 20); }

  // Counts a step on this many table entries. True if it asked, and throws LimitReached if too
  // late.
  bool operator()(std::size_t entries = 0) {
    if (!is_due(kStepEntries + entries)) return false;
    budget_->check();
    return true;
  }
  // Only counts, for a loop that asks the budget itself.
  bool is_due(std::size_t entries) {
    unchecked_ += entries;
    if (unchecked_ < stretch_ || budget_ == nullptr) return false;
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
