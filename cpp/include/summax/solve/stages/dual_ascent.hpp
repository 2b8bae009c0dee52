// Makes most of the model strictly arc consistent by dual ascent, and then closes the islands that
// are left, prunes states, or searches where the dual points.
#pragma once

#include "summax/dual/ascent.hpp"
#include "summax/presolve/prune.hpp"
#include "summax/solve/islands.hpp"
#include "summax/solve/map_strategy.hpp"

namespace summax::stages {

struct DualState {
  explicit DualState(Workspace<Map>& work)
      : dual(terms_of(work), work.budget), ascent(dual, work.budget) {
    ascent.ascend();
    certify(work);
  }

  void certify(Workspace<Map>& work) {
    work.iterations += ascent.sweeps() - std::exchange(counted, ascent.sweeps());
    Assignment decoded = ascent.decode();
    const std::size_t open =
        certificate.emplace(dual, decoded, work.goal.ties, work.budget).not_strict().size();
    work.best().offer(decoded);
    work.best().at_most(certificate->bound());
    const auto share = static_cast<std::size_t>(decoded.size() / work.budget[tuning::kIslandShare]);
    const auto smallest = static_cast<std::size_t>(work.budget[tuning::kSmallIsland]);
    if (open > share || (open > 0 && decoded.size() < smallest)) return;
    islands.emplace(dual, *certificate, std::move(decoded), work.goal,
                    std::max(share, smallest - 1), work.budget);
  }

  Dual dual;
  Ascent ascent;
  std::optional<Certificate> certificate;  // empty if memory ran out between two of them
  std::optional<Islands> islands;
  double pruned_at_gap = kInfinity;
  std::int64_t counted = 0;
  bool exhausted = false;
};

inline void dual_ascent(Workspace<Map>& work, const Round&) {
  if (work.model.variable_count() > 0) work.state<DualState>(work);
}

// Null if there is none.
inline DualState* certified_dual(Workspace<Map>& work) {
  auto* state = work.find<DualState>();
  return state != nullptr && state->certificate ? state : nullptr;
}

inline void close_islands(Workspace<Map>& work, const Round& round) {
  DualState* state = certified_dual(work);
  if (state == nullptr || !state->islands) return;
  Islands& islands = *state->islands;
  work.budget.spend(work.model.variable_count());
  bool closed = false;
  // On a large model, one round's work takes the last few islands through several of their own.
  for (RoundLimit last = round.number; !closed && last <= round.last && islands.worthwhile();
       ++last) {
    const double each = work_of_round(last, work.budget);
    if (last > round.number &&
        (islands.open_count() * each > round.work || each == work_of_round(last - 1, work.budget)))
      break;
    closed = islands.close(subsolver(last, work.budget));
    if (islands.impossible()) return work.finish_as_impossible();
  }
  if (closed && work.goal.all) return work.finish(proved_optima(work.model, islands.optima()));
  if (closed) {
    work.best().offer(islands.assignment());
    return work.best().prove();
  }
  merge(work, islands.assignment());
  const double score = work.model.score(islands.assignment());
  if (score > kForbidden && islands.excess() < kInfinity) {
    const double error = work.best().objective().tolerance().of_arithmetic(score);
    work.best().at_most(Bound::above(score + islands.excess(), error));
  }
  if (!islands.worthwhile()) state->islands.reset();
}

inline void pruning(Workspace<Map>& work, const Round&) {
  DualState* state = certified_dual(work);
  if (state == nullptr || !work.can_copy_model()) return;
  const double gap = state->certificate->bound().value - work.best().cutoff();
  if (gap >= 0.9 * std::exchange(state->pruned_at_gap, std::min(gap, state->pruned_at_gap))) return;
  const auto reduction = without_poor_states(
      work.model, state->certificate->bounds_by_state(work.budget), work.best().cutoff(),
      work.assignment(), work.budget[tuning::kWorthwhile], work.budget);
  if (reduction) work.hand_over(*reduction);
}

// More sweeps and cycles, for as long as they keep narrowing the gap.
inline void tightening(Workspace<Map>& work, const Round& round) {
  DualState* state = certified_dual(work);
  if (state == nullptr || state->exhausted) return;
  // New messages void the islands, so they wait until one open island gets more work than that.
  const double redoing = work.budget[tuning::kRedoWork] * terms_of(work).count();
  if (state->islands && (round.number == 0 || !round.affords(redoing))) return;
  const double before = state->certificate->bound().value;
  // Both read the messages, so neither may outlive a change that is cut short.
  state->islands.reset();
  state->certificate.reset();
  // No room for more cycles leaves the messages as good as they were.
  const bool resumed = unless_out_of_memory([&] { state->ascent.resume(round.work / 2); });
  state->certify(work);
  if (!resumed) throw LimitReached(Status::memory_limit, "no more cycles fit");
  const double gain = before - state->certificate->bound().value;
  state->exhausted =
      round.number > 2 && gain < work.budget[tuning::kLeastGain] * (before - work.best().score());
}

// Solves the model with just the incumbent's states and those that the dual likes best. On binary
// edges, RINS does this better.
inline void reduced_cost_lns(Workspace<Map>& work, const Round& round) {
  const DualState* state = certified_dual(work);
  if (state == nullptr || round.number < 2 || terms_of(work).uniform_labels() == 2 ||
      work.best().maximal())
    return;
  const std::vector<double> bounds = state->certificate->bounds_by_state(work.budget);
  double loss = state->dual.unit() / 256;
  for (int step = 0; step < 6 && 2 * loss < work.best().gap(); ++step) {
    const auto reduction =
        without_poor_states(work.model, bounds, state->certificate->bound().value - loss,
                            work.assignment(), work.budget[tuning::kWorthwhile], work.budget);
    if (!reduction || !search_within(work, *reduction, round.number - 2)) return;
    loss *= 4;
  }
}

}  // namespace summax::stages
