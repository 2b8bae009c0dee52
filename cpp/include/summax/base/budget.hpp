// One run's deadline, memory allowance, threads, seed, parameters, cancellation and progress.
// Every member but those for stages may be called from any thread of the run.
#pragma once

#include <omp.h>

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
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
#include "summax/base/statistics.hpp"
#include "summax/base/tuning.hpp"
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
  Parameters parameters{};
};

// For finding faults: a bound, proof or reduction that cuts it off throws std::logic_error at once.
struct KnownOptimum {
  double score;
  Assignment assignment{};  // if given, MAP's reductions are checked too

  [[nodiscard]] bool beats(double other) const {
    return other < score - 1e-9 * (1 + std::abs(score));
  }
  static void require(bool kept) {
    if (!kept) throw std::logic_error("the known optimum was cut off");
  }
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
      assert(bytes_ > -1);
    }
    void resize(double bytes) { grow(bytes - bytes_); }

   private:
    Budget* budget_ = nullptr;
    double bytes_ = 0;
  };

  explicit Budget(const Limits& limits = {}, Watcher watcher = {})
      : limits_(limits), watcher_(std::move(watcher)) {
    if (limits_.threads <= 0) limits_.threads = omp_get_max_threads();
  }
  ~Budget() {
    if (parent_ != nullptr) parent_->work_ += work_;
  }

  // A part of this run with its own trace: for a subproblem, whose scores are not the caller's.
  // Its work counts towards the caller's stage.
  [[nodiscard]] Budget part() { return {*this, limits_.bytes, &used_}; }
  // A part that has `bytes` to itself, so that what runs beside it cannot change its choices.
  [[nodiscard]] Budget share(double bytes) { return {*this, bytes, nullptr}; }

  // Runs `step(budget)`, the last that turns what was done into an answer. Past the deadline, it
  // gets a moment more.
  auto with_grace(auto step) {
    constexpr double kGraceSeconds = 0.25;
    if (!expired()) return step(*this);
    Budget grace(
        {kGraceSeconds, memory_left(), limits_.threads, limits_.seed, {}, limits_.parameters});
    grace.reporter_ = reporter_;
    return step(grace);
  }

  // Passes what is recorded here on to the parent, whose model adds these amounts.
  void relay(double value, double bound) { rest_ = {0, value, bound}; }
  // Lists this part's stages among the caller's own.
  void report_stages() { reporter_ = parent_->reporter_; }

  double operator[](const Parameter& parameter) const { return limits_.parameters[parameter]; }
  Parameters& parameters() { return limits_.parameters; }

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
    verify(bound);
    const std::scoped_lock lock(trace_mutex_);
    if (value <= best_.value && bound >= best_.bound) return;
    add_gains(gains_, value, bound);
    best_ = {seconds(), std::max(value, best_.value), std::min(bound, best_.bound)};
    trace_.push_back(best_);
    if (rest_) parent_->record(best_.value + rest_->value, best_.bound + rest_->bound);
  }
  [[nodiscard]] std::vector<TracePoint> trace() const {
    const std::scoped_lock lock(trace_mutex_);
    return trace_;
  }
  void verify(double bound) const { KnownOptimum::require(!known || !known->beats(bound)); }

  void spend(double work) { work_ += static_cast<std::int64_t>(std::min(work, 1e15)); }
  [[nodiscard]] std::int64_t work() const { return work_; }
  // Those of the run so far, were it to end with `last`.
  [[nodiscard]] StageCounts totals(std::string_view name, const Solution& last = {}) const {
    StageCounts now{name, 1, work_, seconds(), gains_.score_gain, gains_.bound_gain};
    add_gains(now, last.score, last.bound);
    return now;
  }
  // A stage is listed once it has spent work or changed the trace.
  void begin_stage(std::string_view name) {
    if (reporter_ != nullptr) stage_ = {totals(name), trace_.size()};
  }
  void end_stage(const Solution& last = {}) {
    if (stage_ && (work_ > stage_->first.work || trace_.size() > stage_->second)) {
      const std::scoped_lock lock(reporter_->trace_mutex_);
      add_call(reporter_->statistics_, stage_->first, totals({}, last));
    }
    stage_.reset();
  }
  // In the order in which the stages first ran. Read it once the run has ended.
  [[nodiscard]] const std::vector<StageCounts>& statistics() const { return statistics_; }

  std::optional<KnownOptimum> known;

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr double kWatchInterval = 0.05;

  Budget(Budget& parent, double bytes, std::atomic<double>* used)
      : limits_(parent.limits_),
        parent_(&parent),
        used_(used != nullptr ? *used : own_used_),
        reporter_(nullptr) {
    limits_.bytes = bytes;
  }

  [[noreturn]] static void refuse() {
    throw LimitReached(Status::memory_limit, "the memory limit was reached");
  }
  void give_back(double bytes) { used_ -= bytes; }

  void add_gains(StageCounts& counts, double value, double bound) const {
    const auto gain = [](double change) {
      return std::isfinite(change) && change > 0 ? change : 0;
    };
    counts.score_gain += gain(value - best_.value);
    counts.bound_gain += gain(best_.bound - bound);
  }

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
  StageCounts gains_;
  std::atomic<std::int64_t> work_{0};
  std::optional<std::pair<StageCounts, std::size_t>> stage_;  // the totals and trace at its start
  std::vector<StageCounts> statistics_;
  Budget* reporter_ = this;  // whose statistics list these stages, if any
};

// Runs a step that keeps its results as it goes. False if a limit cut in, which `status` then
// names.
bool within_limits(Status& status, auto step) try {
  step();
  return true;
} catch (const LimitReached& limit) {
  status = limit.status;
  return false;
}

// Runs a step that the run can go on without. False if memory was too short for it.
bool unless_out_of_memory(auto step) try {
  step();
  return true;
} catch (const LimitReached& limit) {
  if (limit.status != Status::memory_limit) throw;
  return false;
}

}  // namespace summax
