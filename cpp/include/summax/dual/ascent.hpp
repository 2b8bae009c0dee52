// Sweeps of dual updates that revisit only the variables that are not yet strictly arc consistent:
// those on whose best state their terms disagree or nearly tie. It uses all threads.
// The model is cut into blocks by its size alone, so results do not depend on the thread count.
#pragma once

#include <algorithm>
#include <bit>
#include <vector>

#include "summax/dual/decode.hpp"
#include "summax/dual/tighten.hpp"
#include "summax/dual/updates.hpp"

namespace summax {

class Ascent {
 public:
  Ascent(Dual& dual, Budget& budget) : dual_(dual), budget_(budget), marks_(states_.size(), 0) {
    const auto entries = static_cast<double>(dual.entries());
    // Seams break the order of a sweep, so a small model has at most one. On a large grid, blocks
    // stay equally thick, and their seams a fixed share of it.
    const double size = entries / budget[tuning::kBlockWork];
    const double blocks = size < 5 ? 1 : size < 250 ? 2 : std::max(std::sqrt(size), 16.0);
    blocks_ = static_cast<int>(std::bit_floor(static_cast<unsigned>(blocks)));
    block_size_ = static_cast<Var>(states_.size() / blocks_ + 1);
    check_every_ =
        static_cast<std::size_t>(1 + 2e4 * static_cast<double>(states_.size()) / (entries + 1));
    activate_all();
  }

  [[nodiscard]] std::int64_t sweeps() const { return sweeps_; }

  void activate_all() {
    active_ = numbers_below(states_.size());
    planned_ = false;
  }

  // Sweeps until few more variables turn strict. Cycles cost K^3 each and dense graphs have
  // many, so they join in here only on sparse graphs with few labels.
  void ascend() {
    const auto terms = static_cast<std::size_t>(terms_.count());
    if (terms_.pairwise() && dual_.entries() <= 48 * terms && terms <= 4 * states_.size()) {
      sweep_variables(Spread::even);
      tighten(2 * terms);
    }
    const bool covered = cycles_cover();
    until_stalled([&] { covered ? tightened_sweeps() : pass_along(kSweeps / 2); });
    if (!covered && dual_.cycle_count() > 0) until_stalled([&] { tightened_sweeps(); });
  }

  // Spends about `work` nanoseconds more, with as many more cycles as that pays for.
  void resume(double work) {
    if (terms_.count() == 0) return;
    if (!terms_.pairwise()) return cool(work);
    const double labels = static_cast<double>(dual_.model().total_states()) / states_.size();
    const double per_cycle = 100 + 2 * labels * labels * labels;
    tighten(std::min<double>(2 * terms_.count(), 1 + work / (4 * kSweeps * per_cycle)), work);
    activate_all();
    const double sweep = 2.0 * dual_.entries() + per_cycle * dual_.cycle_count();
    for (int epoch = 0; epoch * sweep * kSweeps < work; ++epoch) tightened_sweeps();
    refocus();
  }

  // Adds at most `limit` cycles among the active variables. Hubs wait for more `work`.
  std::size_t tighten(std::size_t limit, double work = 0) {
    planned_ = false;
    return summax::tighten(dual_, active_, limit, budget_, std::cbrt(work / states_.size()));
  }

  // Updates the active variables once.
  void sweep_variables(Spread spread, float temperature = 0) {
    plan();
    ++sweeps_;
    budget_.spend(static_cast<double>(dual_.entries()) * active_.size() / states_.size());
    run(variables_, spread == Spread::backward, temperature,
        [&](auto& updater, Var variable) { updater.update_variable(variable, spread); });
  }

  // Updates the cycles that touch an active variable once.
  void sweep_cycles(float relaxation) {
    plan();
    run(cycles_, false, 0,
        [&](auto& updater, CycleId id) { updater.update_cycle(id, relaxation); });
  }

  // Notes which active variables are not strict, and keeps active just those and their neighbours.
  // Call it after sweep_cycles or an even sweep.
  void refocus() {
    // Sweeps also change the terms of the variables next to the active ones.
    std::vector<Var> touched = active_;
    widen(touched);
    dual_.specialised([&](auto labels) {
      checked_chunks(budget_, touched.size(), check_every_, [&](Var begin, Var end) {
        Updater<labels()> updater(dual_);
        for (; begin < end; ++begin)
          marks_[touched[begin]] = is_not_strict(updater, touched[begin]);
      });
    });
    not_strict_.clear();
    for (const Var variable : touched) {
      if (std::exchange(marks_[variable], 0) != 0) not_strict_.push_back(variable);
    }
    active_ = not_strict_;
    widen(active_);
    planned_ = false;
  }

  // The strict variables' states, and for each other in turn the best given those before it.
  [[nodiscard]] Assignment decode() {
    Assignment assignment = states_;
    for (const Var variable : not_strict_) assignment[variable] = kNoState;
    decode_beliefs(dual_, not_strict_, assignment, budget_);
    return assignment;
  }

 private:
  static constexpr float kClearMargin = 1e-3F;

  static constexpr int kSweeps = 8;
  static constexpr float kWarmest = 0.2F;
  static constexpr float kRelaxation = 1.6F;

  void until_stalled(auto epoch) {
    std::size_t fewest = SIZE_MAX;
    for (int idle = 0; idle < 2 && !active_.empty();) {
      epoch();
      refocus();
      idle = 10 * not_strict_.size() < 9 * std::min(fewest, SIZE_MAX / 9) ? 0 : idle + 1;
      fewest = std::min(fewest, not_strict_.size());
    }
  }

  // Larger factors have no cycles to help them, so smoothing gets past the stall instead.
  void cool(double work) {
    activate_all();
    const int sweeps = static_cast<int>(std::min(work / (20.0 * dual_.entries()), 1e4));
    for (int sweep = 0; sweep < sweeps; ++sweep) {
      const float temperature = kWarmest * std::pow(0.02F, static_cast<float>(sweep) / sweeps);
      sweep_variables(sweep % 2 == 0 ? Spread::forward : Spread::backward, temperature);
    }
    pass_along(kSweeps / 2);
    refocus();
  }

  void pass_along(int passes) {
    for (int pass = 0; pass < passes; ++pass) {
      sweep_variables(Spread::forward);
      sweep_variables(Spread::backward);
    }
    sweep_variables(Spread::even);
    sweep_variables(Spread::even);
  }

  [[nodiscard]] bool cycles_cover() const {
    return 3 * dual_.cycle_count() > terms_.count() && terms_.count() <= 4 * std::ssize(states_);
  }

  // Where cycles cover the graph they do the variables' work too. The last step is a plain one,
  // since a relaxed step leaves a cycle short of its best.
  void tightened_sweeps() {
    for (int sweep = 1; sweep <= kSweeps; ++sweep) {
      if (!cycles_cover() || sweep == kSweeps / 2) sweep_variables(Spread::even);
      sweep_cycles(sweep < kSweeps ? kRelaxation : 1);
    }
  }

  template <int K>
  std::uint8_t is_not_strict(Updater<K>& updater, Var variable) {
    typename Updater<K>::Vector marginal;
    State agreed = kNoState;
    for (const Slot slot : terms_.slots(variable)) {
      updater.max_marginal(slot, variable, marginal);
      if (agreed == kNoState) marginal.maxCoeff(&agreed);
      if ((marginal >= marginal[agreed] - kClearMargin).count() > 1) return 1;
    }
    states_[variable] = std::max(agreed, 0);
    return agreed == kNoState ? 1 : 0;
  }

  // Adds the variables' neighbours, keeping the list sorted.
  void widen(std::vector<Var>& variables) {
    if (variables.size() == states_.size()) return;
    for (const Var variable : variables) {
      marks_[variable] = 1;
      for (const Slot slot : terms_.slots(variable)) {
        for (const Var other : terms_.scope(slot.term)) marks_[other] = 1;
      }
    }
    variables.clear();
    for (Var variable = 0; variable < std::ssize(marks_); ++variable) {
      if (std::exchange(marks_[variable], 0) != 0) variables.push_back(variable);
    }
  }

  // The list for work on `terms`: that of its block, of the seam between two blocks, or a last one.
  [[nodiscard]] int list_of(Var anchor, auto terms) const {
    Var lowest = anchor;
    Var highest = anchor;
    for (const Term term : terms) {
      lowest = std::min(lowest, terms_.scope(term)[0]);
      highest = std::max(highest, terms_.scope(term)[0]);
    }
    const int block = lowest / block_size_;
    const Var reach = highest - block * block_size_;
    return reach < block_size_ ? block : reach < 2 * block_size_ ? blocks_ + block : 2 * blocks_;
  }

  void plan() {
    if (std::exchange(planned_, true)) return;
    variables_.assign(2 * blocks_ + 1, {});
    cycles_.assign(2 * blocks_ + 1, {});
    const bool everything = active_.size() == states_.size();
    std::vector<bool> chosen(dual_.cycle_count(), everything);
    for (const Var variable : active_) {
      if (variable % 16384 == 0) budget_.check();
      const auto terms = terms_.slots(variable) | std::views::transform(&Slot::term);
      variables_[list_of(variable, terms)].push_back(variable);
      if (everything) continue;
      for (const Term term : terms) {
        for (const CycleId id : dual_.cycles_through(term)) chosen[id] = true;
      }
    }
    for (CycleId id = 0; id < dual_.cycle_count(); ++id) {
      const auto terms = dual_.cycle(id).terms();
      if (chosen[id]) cycles_[list_of(terms_.scope(terms[0])[0], terms)].push_back(id);
    }
    budget_.check();
  }

  void run(const std::vector<std::vector<std::int32_t>>& lists, bool backwards, float temperature,
           auto update) {
    dual_.specialised([&](auto labels) {
      const auto run_list = [&](std::size_t block) {
        Updater<labels()> updater(dual_, temperature);
        const auto& list = lists[block];
        for (std::size_t begin = 0; begin < list.size(); begin += check_every_) {
          budget_.check();
          for (std::size_t at = begin; at < std::min(list.size(), begin + check_every_); ++at) {
            update(updater, list[backwards ? list.size() - 1 - at : at]);
          }
        }
      };
      parallel_for(budget_, blocks_, run_list);
      // Every other seam touches blocks of its own.
      for (const int odd : {0, 1}) {
        parallel_for(budget_, (blocks_ - odd) / 2,
                     [&](std::size_t seam) { run_list(blocks_ + odd + 2 * seam); });
      }
      run_list(2 * blocks_);
    });
  }

  Dual& dual_;
  const Terms& terms_ = dual_.terms();
  Budget& budget_;
  Assignment states_ = zeros_for(dual_.model());
  std::vector<std::uint8_t> marks_;  // all zero between calls
  std::vector<Var> active_;
  std::vector<Var> not_strict_;
  std::vector<std::vector<Var>> variables_;
  std::vector<std::vector<CycleId>> cycles_;
  int blocks_ = 1;
  Var block_size_ = 1;
  std::size_t check_every_ = 1;
  std::int64_t sweeps_ = 0;
  bool planned_ = false;
};

}  // namespace summax
