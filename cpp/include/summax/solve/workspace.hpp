// All that the stages share while they work on one model. It stays valid after LimitReached.
#pragma once

#include <memory>
#include <optional>
#include <typeindex>

#include "summax/base/random.hpp"
#include "summax/model/incumbent.hpp"
#include "summax/model/reduction.hpp"
#include "summax/solve/rounds.hpp"

namespace summax {

// What differs between questions: their Goal, Result and rounds. See map_strategy.hpp.
template <class Objective>
struct Strategy;
template <class Objective>
class Workspace;
template <class Objective>
Strategy<Objective>::Result drive(Workspace<Objective>&& work);

enum class When : std::uint8_t {
  once,      // for each question, and not again on its reductions and subproblems
  route,     // on each model, however little effort it is worth
  presolve,  // on each model that is worth rounds
  start,     // before the first round
  round,
  end
};

template <class Objective>
struct Stage {
  When when;
  Parameter on;  // its switch, whose name it has in the statistics too
  void (*run)(Workspace<Objective>&, const Round&);
};

template <class Objective>
struct Course {
  std::span<const Stage<Objective>> stages;
  RoundLimit last = kUntilDone;
  std::size_t done = 0;  // the stages before this have had their one turn
};

// What a reduction keeps of the assignments that reach the cutoff, for the known optimum's check.
enum class Keeps : std::uint8_t { one_optimum, all_optima };

template <class Objective>
class Workspace {
 public:
  using Rules = Strategy<Objective>;
  using Goal = Rules::Goal;
  using Result = Rules::Result;

  // `start` is any assignment, possible or not, or none.
  Workspace(const Model& given, Goal wanted, Assignment start, Budget& run, Course<Objective> plan)
      : model(given),
        goal(std::move(wanted)),
        budget(run),
        course(plan),
        start_(std::move(start)) {}
  Workspace(const Workspace&) = delete;
  ~Workspace() { forget_states(); }

  // The one T of this model, such as a view of it or what a stage keeps between rounds. A tag tells
  // apart several of one type.
  template <class T, class Tag = T>
  T& state(auto&&... arguments) {
    if (T* made = find<T, Tag>()) return *made;
    auto made = std::make_shared<T>(std::forward<decltype(arguments)>(arguments)...);
    return *static_cast<T*>(states_.emplace_back(typeid(Tag*), std::move(made)).second.get());
  }
  // Null until it has been made.
  template <class T, class Tag = T>
  T* find() {
    const auto found = std::ranges::find(states_, std::type_index(typeid(Tag*)), &Kept::first);
    return found == states_.end() ? nullptr : static_cast<T*>(found->second.get());
  }
  // Last first, since later ones may refer to earlier ones. The incumbent must refer to none.
  void forget_states() {
    while (!states_.empty()) states_.pop_back();
  }
  const FactorGraph& graph() { return state<FactorGraph>(model, &budget); }

  Incumbent<Objective>& best() {
    if (best_) return *best_;
    best_.emplace(Rules::objective(*this), budget);
    if (!start_.empty() || model.variable_count() == 0) best_->offer(std::move(start_));
    return *best_;
  }
  // The best so far, which need not have been scored.
  [[nodiscard]] const Assignment& assignment() const {
    return best_ ? best_->assignment() : start_;
  }
  [[nodiscard]] bool can_copy_model() const { return 2 * model.bytes() < budget.memory_left(); }

  bool finished() { return result_ || (best_ && best_->finished()); }
  // The incumbent may still better an answer without a proof, and any true score beats an estimate.
  void finish(Result result) {
    Solution& found = Rules::solution(result);
    budget.verify(found.bound);
    if (best_ && !found.proved()) {
      best_->at_most({found.bound});
      found.bound = std::max(best_->solution().bound, found.score);
      const auto merit = [](bool exact, double score) {
        return std::pair(exact && score > kForbidden, score);
      };
      if (merit(Rules::is_exact(result), found.score) <
          merit(best_->objective().is_exact(), best_->score()))
        result = Rules::conclude(*this, found.status);
    }
    result_ = std::move(result);
  }
  void finish_as_impossible() {
    Result result;
    Rules::solution(result).prove();
    finish(std::move(result));
  }
  // With what the incumbent holds.
  void stop(Status status) {
    if (!result_) result_ = Rules::conclude(*this, status);
  }
  [[nodiscard]] const Solution& outcome() {
    static const Solution kNone;
    return result_ ? Rules::solution(*result_) : best_ ? best_->solution() : kNone;
  }
  Result take() {
    Rules::solution(*result_).iterations += iterations;
    return std::move(*result_);
  }

  // Moves the rest of the run to a reduced model that holds all that is still wanted.
  void hand_over(const Reduction& reduction, Keeps keeps = Keeps::all_optima) {
    finish(solve_reduced(reduction, keeps, goal, assignment()));
  }
  // Throws LimitReached if the copy leaves no room to find anything, so that the run goes on here.
  Result solve_reduced(const Reduction& reduction, Keeps keeps, Goal wanted,
                       const Assignment& start) {
    assert(&reduction.source() == &model);
    const auto copy = budget.reserve(reduction.model().bytes());
    Workspace smaller(reduction.model(), std::move(wanted), reduction.project(start), budget,
                      course);
    smaller.known_ = reduction.project(known_);
    if (!known_.empty() && reduction.lift(smaller.known_) != known_) {
      KnownOptimum::require(keeps == Keeps::one_optimum ||
                            (!Rules::wants_all(goal) && !budget.known->beats(best().score())));
      smaller.known_.clear();
    }
    budget.end_stage();
    Result result = drive(std::move(smaller));
    Solution& found = Rules::solution(result);
    if (course.last >= 0 && found.status == Status::memory_limit && !found.possible())
      throw LimitReached(found.status, "the memory limit was reached");
    if (std::ssize(found.assignment) == reduction.model().variable_count())
      found.assignment = reduction.lift(found.assignment);
    Rules::lift(reduction, result);
    return result;
  }
  [[nodiscard]] const Assignment& known_optimum() const { return known_; }

  const Model& model;
  const Goal goal;
  Budget& budget;
  Course<Objective> course;
  Random random{budget.seed()};
  std::int64_t iterations = 0;

 private:
  using Kept = std::pair<std::type_index, std::shared_ptr<void>>;

  Assignment start_;
  Assignment known_ = budget.known ? budget.known->assignment : Assignment();
  std::vector<Kept> states_;
  std::optional<Incumbent<Objective>> best_;
  std::optional<Result> result_;
};

// An order of any width has separators that can grow with the square of the size. Until a round
// affords that, only narrow orders are sought.
inline bool affords_any_order(double allowed, const Model& model, const Budget& budget) {
  const double work =
      budget[tuning::kOrderingWork] * model.variable_count() * model.variable_count();
  return work <= allowed && 2 * work <= budget.memory_limit();
}

}  // namespace summax
