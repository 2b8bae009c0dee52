// What "auto" does where elimination does not fit: several starts, then rounds of growing effort
// that tighten the bound, try new starts, re-solve blocks and branch. Effort is counted in table
// entries, so a deadline can end a run but never steers it.
#pragma once

#include <algorithm>
#include <optional>

#include "summax/marginal_map/bounds.hpp"
#include "summax/marginal_map/repair.hpp"
#include "summax/search/anneal.hpp"
#include "summax/search/backtrack.hpp"

namespace summax::marginal {

class Portfolio {
 public:
  Portfolio(Scorer& scorer, const MapSolver& find_map, Budget& budget)
      : scorer_(scorer),
        model_(scorer.model()),
        find_map_(find_map),
        budget_(budget),
        random_(budget.seed()),
        standing_{scorer, budget},
        bounds_(standing_),
        small_(scorer, kSmallBlock, Random(budget.seed(), 1), budget),
        large_(scorer, kSmallBlock, Random(budget.seed(), 2), budget) {}

  MarginalMapResult run() && {
    try {
      standing_.bound_by(loose_bound(model_, scorer_.query()));
      attempt([&] { unscored_ = decode(Rule::mixed_product, false, kShortRun); });
      if (scorer_.is_slow()) {  // a deadline should still find a bound
        make_first_bound();
        make_starts();
      } else {
        make_starts();
        make_first_bound();
      }
      attempt([&] { settle(small_); });
      play_rounds();
      attempt([&] { start_from_map(kInfinity); });
    } catch (const LimitReached& limit) {
      if (!best_.proved()) best_.status = limit.status;
    }
    const bool hurried = best_.assignment.empty() && !best_.proved();
    if (hurried) best_.score = scorer_.hurried_score(best_.assignment = unscored_);
    best_.score = std::min(best_.score, best_.bound);  // an estimate can overshoot
    return {best_, scorer_.exact() && !hurried, {}};
  }

 private:
  static constexpr double kFirstEffort = 2e6;
  static constexpr FactorId kManyFactors = 50000;
  static constexpr bool kShortRun = true;
  static constexpr double kGrowth = 3;
  // With no deadline, rounds from this effort on must earn the next, up to a last one.
  static constexpr double kPatience = 5e7;
  static constexpr double kLastEffort = 1e9;
  static constexpr double kLargestEffort = 1e10;
  static constexpr double kSmallBlock = 1 << 14;
  static constexpr double kLargestBlock = 4e7;
  static constexpr double kNanosecondsPerEntry = 10;
  static constexpr double kMapShare = 2;  // the work of MAP's last round, for each entry of effort
  static constexpr double kMapShareAlone = 16;  // where no sum is left, and so MAP is the question

  void make_first_bound() {
    attempt([&] { bounds_.rebuild(effort_ / kGrowth); });
  }

  void make_starts() {
    attempt([&] { standing_.offer(unscored_); });
    if (!scorer_.exact()) attempt([&] { start_from(Rule::mixed_product, false); });
    // On a large model, time is better spent on improving one start than on making more.
    if (model_.factor_count() < kManyFactors || !scorer_.exact() || !best_.possible()) {
      attempt([&] { start_from(Rule::hybrid, false); });
      attempt([&] { start_from(Rule::hybrid, true); });
      attempt([&] { start_from(Rule::sum_product, false); });
    }
    attempt([&] { polish(); });
  }

  void play_rounds() {
    for (; !standing_.finished(); effort_ = std::min(kLargestEffort, effort_ * kGrowth)) {
      const double score = best_.score;
      const double gap = standing_.gap();
      play_round();
      budget_.check();
      if (budget_.has_deadline() || effort_ < kPatience) continue;
      const bool progress = best_.score > score || standing_.gap() < gap / 2;
      if (effort_ >= kLastEffort || !(progress || bounds_.exact_work() < kLastEffort)) break;
    }
  }

  void play_round() {
    ++best_.iterations;
    attempt([&] { start_from_map(effort_ * (sums_ ? kMapShare : kMapShareAlone)); });
    attempt([&] { start_from(bounds_.rebuild(effort_)); });
    attempt([&] { anneal(); });
    attempt([&] { backtrack(); });
    large_.aim_at(std::clamp(8 * effort_ / scorer_.variables().size(), kSmallBlock, kLargestBlock));
    attempt([&] { settle(large_); });
    attempt([&] { perturb(); });
    attempt([&] { bounds_.close_gap(effort_); });
  }

  // A stage that runs out of memory leaves the others their turn.
  template <class Stage>
  void attempt(Stage stage) {
    if (standing_.finished() || unless_out_of_memory(stage)) return;
    if (!best_.proved()) best_.status = Status::memory_limit;
  }

  // On narrow sums, single changes take the easy gains far faster than blocks do.
  void polish() {
    if (best_.assignment.empty() || !scorer_.exact() ||
        scorer_.work() > 4 * IncrementalSum::kBucketWork * model_.variable_count())
      return;
    LocalSearch search(scorer_, best_, budget_);
    change_single_variables(search, 1);
    standing_.record();
  }

  void settle(BlockSearch& blocks) { standing_.settle(blocks, best_, scorer_.variables()); }

  Assignment decode(Rule rule, bool reweighted, bool short_run) {
    MessageOptions options;
    options.rule = rule;
    options.reweighted = reweighted;
    if (short_run) {
      options.max_iterations = 30;
      options.tolerance = 1e-3;
    }
    Budget part = budget_.part();
    Solution start = pass_messages(model_, scorer_.query(), options, part).solution;
    if (start.bound == kForbidden) standing_.bound_by(kForbidden);
    return std::move(start.assignment);
  }

  // Estimated scores allow little improvement afterwards, so only those starts run in full.
  void start_from(Rule rule, bool reweighted) {
    budget_.check();
    standing_.offer(decode(rule, reweighted, scorer_.exact()));
  }

  // Improves the states on their own first, so that they can lead to another optimum.
  void start_from(Assignment states) {
    if (states.empty() || standing_.finished()) return;
    if (standing_.offer(states) == kForbidden) {
      const double penalty =
          std::max(4.0, typical_loss(model_)) * std::exp2(random_.below(3)) * best_.iterations;
      states = repair(scorer_, states, penalty, kSmallBlock, Random(random_.bits()), budget_);
    }
    Solution own;
    own.score = standing_.offer(states);
    own.assignment = std::move(states);

    standing_.settle(small_, own, scorer_.variables());
    standing_.offer(own.assignment);
  }

  // MAP starts afresh each time, so a turn waits until it has far more work than the last.
  void start_from_map(double work) {
    if (work <= next_map_) return;
    Budget part = budget_.part();
    const Solution map = find_map_(model_, work, part);
    next_map_ = map.proved() ? kInfinity : kGrowth * work;
    if (!sums_ || map.bound == kForbidden) {
      standing_.offer(map.assignment);
      standing_.bound_by(map.bound);
      if (map.proved()) best_.prove();
    }
    start_from(map.assignment);
  }

  // Annealing of all the variables drifts towards states with many good completions.
  void anneal() {
    if (!best_.possible() || !scorer_.exact()) return;
    const Terms terms(scorer_.graph(), &budget_);
    Annealer annealer(terms, budget_);
    const double sweeps = effort_ * kNanosecondsPerEntry / annealer.sweep_work();
    const double length = std::max(3 * std::sqrt(sweeps),
                                   scorer_.work() * kNanosecondsPerEntry / annealer.sweep_work());
    scorer_.load(best_.assignment);
    std::vector<Assignment> found(static_cast<std::size_t>(1 + sweeps / length),
                                  scorer_.likely_states());
    const std::uint64_t seed = random_.bits();
    parallel_for(budget_, found.size(), [&](std::size_t run) {
      Random random(seed, run);
      const double heat = std::exp2(random.uniform(-2, 1));
      found[run] =
          annealer.run(std::move(found[run]), heat,
                       static_cast<std::int64_t>(std::min(sweeps, length)), random, budget_);
    });
    for (const Assignment& states : found) {
      if (model_.score(states) > kForbidden) standing_.offer(states);
    }
  }

  // Asks for half the loss of the best states, which turns large penalties into constraints, and so
  // finds the few assignments that pay none of them.
  void backtrack() {
    if (!best_.possible() || model_.factor_count() >= kManyFactors || !scorer_.exact()) return;
    scorer_.load(best_.assignment);
    const Assignment guide = scorer_.likely_states();
    const double floor = (model_.score(guide) + trivial_bound(model_)) / 2;
    Backtracker search(model_, floor, failures_, budget_);
    if (!search.has_constraints()) return;
    Assignment found;
    search.run(guide, effort_ * kNanosecondsPerEntry, [&](Assignment states) {
      found = std::move(states);
      return model_.score(found) + scorer_.rounding_of(floor);
    });
    start_from(std::move(found));
  }

  // Kicks a copy of the best states out of their optimum, and keeps what settles higher.
  void perturb() {
    if (!scorer_.exact()) return;
    const auto work_done = [&] { return small_.work_done() + scorer_.work_done(); };
    const double end = work_done() + 2 * effort_;
    while (best_.possible() && !standing_.finished() && work_done() < end) {
      Solution trial = best_;
      LocalSearch search(scorer_, trial, budget_);
      standing_.settle(small_, trial, small_.perturb(search));
      standing_.offer(trial.assignment);
    }
  }

  Scorer& scorer_;
  const Model& model_;
  const MapSolver& find_map_;
  Budget& budget_;
  Random random_;
  Standing standing_;
  Solution& best_ = standing_.best;
  Bounds bounds_;
  BlockSearch small_;
  BlockSearch large_;
  bool sums_ = !variables_where(model_, scorer_.query(), false).empty();
  double effort_ = std::max(kFirstEffort, 300.0 * model_.variable_count());
  double next_map_ = 0;
  // The first start, in case the deadline comes before its score. Zeros if messages do not fit.
  Assignment unscored_ = Assignment(model_.variable_count(), 0);
  std::vector<double> failures_;
};

}  // namespace summax::marginal
