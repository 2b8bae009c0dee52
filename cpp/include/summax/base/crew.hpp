// The threads that help one calling thread with its loops.
// OpenMP supplies and places them, in one region that stays open. A region for each loop would wait
// for all its threads, spinning, which is ten times as slow once other processes want the cores.
// Here a loop waits only for the helpers that came in time to take part in it.
#pragma once

#include <omp.h>
#include <pthread.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <tuple>

namespace summax {

class Crew {
 public:
  // The calling thread's own, with `size` members, of which it is one.
  static Crew& of_size(int size) {
    // A forked child inherits the crew without its threads, so it can neither use nor join them.
    [[maybe_unused]] static const int fork_handler =
        pthread_atfork(nullptr, nullptr, [] { std::ignore = own().release(); });
    if (!own() || own()->size_ != size) own() = std::make_unique<Crew>(size);
    return *own();
  }

  // True inside a loop, whether ours or one of the program's own.
  static bool at_work() { return leading_ || omp_in_parallel() != 0; }
  // The number of the thread that runs a loop's task, which is 0 for the caller.
  static int member() { return member_; }

  // A new thread opens the region, since after a fork an old one may hold a dead pool of OpenMP's.
  explicit Crew(int size) : size_(size), host_([this] { host(); }) {}
  ~Crew() {
    dismissed_ = true;
    work_posted_.notify();
    dismissal_.notify();
    host_.join();
  }

  // Runs `work` here, and on those of the first `members` that are free before it returns here.
  // Calls `watch` now and then while it waits for them. Neither may throw.
  void run(int members, const std::function<void()>& work, const std::function<void()>& watch) {
    work_ = &work;
    members_ = members;
    leading_ = true;
    ++turn_;
    work_posted_.notify();
    work();
    ++turn_;
    const auto done = [&] { return helping_ == 0; };
    // Yielding would hand the core to another process for a whole time slice.
    if (!spin(kCallerSpin, done, [] {})) {
      while (!work_done_.wait_for(kWatchInterval, done)) watch();
    }
    leading_ = false;
  }

 private:
  using Clock = std::chrono::steady_clock;
  static constexpr std::chrono::microseconds kCallerSpin{100};
  static constexpr std::chrono::microseconds kHelperSpin{1000};
  static constexpr std::chrono::milliseconds kWatchInterval{10};

  // Wakes threads that wait on atomics, and costs nothing while none sleeps.
  class Signal {
   public:
    void notify() {
      if (sleepers_ == 0) return;
      const std::scoped_lock lock(mutex_);
      changed_.notify_all();
    }
    bool wait_for(Clock::duration time, auto holds) {
      std::unique_lock lock(mutex_);
      ++sleepers_;
      const bool held = changed_.wait_for(lock, time, holds);
      --sleepers_;
      return held;
    }
    void wait(auto holds) {
      while (!wait_for(std::chrono::hours(1), holds)) continue;
    }

   private:
    std::atomic<int> sleepers_{0};
    std::mutex mutex_;
    std::condition_variable changed_;
  };

  static std::unique_ptr<Crew>& own() {
    thread_local std::unique_ptr<Crew> crew;
    return crew;
  }

  static bool spin(Clock::duration time, auto holds, auto pause) {
    for (const auto end = Clock::now() + time; !holds(); pause()) {
      if (Clock::now() > end) return false;
    }
    return true;
  }

  void host() {
#pragma omp parallel num_threads(size_)
    {
      member_ = omp_get_thread_num();
      // The first thread only keeps the caller's place.
      member_ == 0 ? dismissal_.wait([&] { return dismissed_.load(); }) : help();
      ++departed_;
    }
    std::ignore = departed_.load();
  }

  void help() {
    for (std::uint64_t seen = 0; !dismissed_;) {
      const auto posted = [&] { return turn_ != seen || dismissed_; };
      if (!spin(kHelperSpin, posted, std::this_thread::yield)) work_posted_.wait(posted);
      seen = turn_;
      if (seen % 2 == 0) continue;
      ++helping_;
      if (turn_ == seen && member_ < members_) (*work_)();
      if (--helping_ == 0) work_done_.notify();
    }
  }

  static inline thread_local bool leading_ = false;
  static inline thread_local int member_ = 0;

  int size_;
  const std::function<void()>* work_ = nullptr;
  int members_ = 0;
  std::atomic<std::uint64_t> turn_{0};  // odd while helpers may join in
  std::atomic<int> helping_{0};
  std::atomic<bool> dismissed_{false};
  std::atomic<int> departed_{0};  // shows ThreadSanitizer the barrier that ends the region
  Signal work_posted_;
  Signal work_done_;
  Signal dismissal_;
  std::thread host_;  // last, since it starts at once
};

}  // namespace summax
