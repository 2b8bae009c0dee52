// Runs a question's stages in the order of their list, until there is a proof, a limit, or no more
// progress. It owns the rounds, the switches and the statistics.
#pragma once

#include "summax/solve/workspace.hpp"

namespace summax {

template <class Objective>
class Driver {
 public:
  using Rules = Strategy<Objective>;

  explicit Driver(Workspace<Objective>& work) : work_(work), budget_(work.budget) {}

  Rules::Result run() {
    const bool has_rounds = work_.course.last >= 0;
    const bool in_time = within_limits(
        status_, [&] { play(When::once, has_rounds ? When::presolve : When::route, 0); });
    if (in_time && has_rounds && !work_.finished()) {
      const Incumbent<Objective>& best = work_.best();  // without which there is no answer to give
      within_limits(status_, [&] { play_rounds(best); });
    }
    work_.stop(status_);
    return work_.take();
  }

 private:
  static constexpr double kIdleShare = 1e-6;

  void play_rounds(const Incumbent<Objective>& best) {
    play(When::start, When::start, 0);
    for (RoundLimit number = 0; number <= work_.course.last && !work_.finished(); ++number) {
      const Solution before{{}, best.score(), best.solution().bound};
      const std::int64_t spent = budget_.work();
      const Round round = play(When::round, When::round, number);
      ++work_.iterations;
      if (work_.finished()) return;
      budget_.check();
      // Once no stage has anything to do, not even a deadline is waited for.
      if (round.work >= growth_.largest && budget_.work() - spent < kIdleShare * round.work) break;
      const bool bounded = work_.course.last != kUntilDone || budget_.has_deadline();
      if (!bounded && Rules::is_stalled(work_, round, before)) break;
    }
    play(When::end, When::end, static_cast<RoundLimit>(work_.iterations));
  }

  Round play(When first, When last, RoundLimit number) {
    Course<Objective>& course = work_.course;
    const Round round{number, course.last, growth_.work(number, Rules::least_work(work_)),
                      growth_.work(number)};
    for (std::size_t index = 0; index < course.stages.size(); ++index) {
      const Stage<Objective>& stage = course.stages[index];
      if (stage.when < first || stage.when > last || budget_[stage.on] == 0) continue;
      if (stage.when == When::once && index < course.done) continue;
      if (work_.finished()) break;
      course.done = std::max(course.done, index + 1);
      attempt(stage, round);
    }
    return round;
  }

  // A stage that runs out of memory leaves the others their turn.
  void attempt(const Stage<Objective>& stage, const Round& round) {
    budget_.begin_stage(stage.on.name);
    try {
      stage.run(work_, round);
    } catch (const LimitReached& limit) {
      budget_.spend(1);  // so that a stage which was cut short is listed
      budget_.end_stage();
      if (limit.status != Status::memory_limit) throw;
      status_ = limit.status;
    }
    work_.finished() ? budget_.end_stage(work_.outcome()) : budget_.end_stage();
  }

  Workspace<Objective>& work_;
  Budget& budget_;
  Growth growth_ = Rules::growth(budget_);
  Status status_ = Status::stalled;
};

template <class Objective>
Strategy<Objective>::Result drive(Workspace<Objective>&& work) {
  return Driver<Objective>(work).run();
}

}  // namespace summax
