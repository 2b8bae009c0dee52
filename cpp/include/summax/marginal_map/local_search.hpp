// The best states of the query so far, and the moves that change them.
#pragma once

#include <span>
#include <utility>
#include <vector>

#include "summax/marginal_map/scorer.hpp"

namespace summax::marginal {

struct Change {
  Var variable;
  State state;
};
using Move = std::vector<Change>;

// It has the scorer to itself, and leaves it at its own states after every call.
class LocalSearch {
 public:
  LocalSearch(Scorer& scorer, Solution& best, Budget& budget)
      : scorer_(scorer), best_(best), pace_(&budget, 0) {
    scorer_.load(best_.assignment);
  }

  [[nodiscard]] Scorer& scorer() const { return scorer_; }
  [[nodiscard]] const Assignment& assignment() const { return best_.assignment; }
  [[nodiscard]] double score() const { return best_.score; }

  // Makes the move if that raises the score. Throws LimitReached.
  bool attempt(std::span<const Change> move) { return make_if_above(move, best_.score); }
  // Makes the move if the result is possible.
  bool force(std::span<const Change> move) { return make_if_above(move, kForbidden); }

  // The changes among `variables` that lead to `other`.
  [[nodiscard]] Move move_to(const Assignment& other, std::span<const Var> variables) const {
    Move move;
    for (const Var variable : variables) {
      if (other[variable] != best_.assignment[variable])
        move.push_back({variable, other[variable]});
    }
    return move;
  }

 private:
  static constexpr double kAttemptWork = 1000;  // a hub's factors are not in the scorer's count

  bool make_if_above(std::span<const Change> move, double least) {
    pace_(kAttemptWork + scorer_.work_done() - std::exchange(paced_, scorer_.work_done()));
    for (const auto [variable, state] : move) scorer_.set(variable, state);
    const double score = scorer_.value();
    if (!scorer_.beats(score, least)) {
      for (const Change& each : move) scorer_.set(each.variable, best_.assignment[each.variable]);
      return false;
    }
    for (const auto [variable, state] : move) best_.assignment[variable] = state;
    best_.score = score;
    return true;
  }

  Scorer& scorer_;
  Solution& best_;
  Pacer pace_;
  double paced_ = scorer_.work_done();
};

// The paper's greedy local search: changes one variable at a time until no such change helps.
inline void change_single_variables(LocalSearch& search, double max_sweeps = kInfinity) {
  const std::vector<Var>& variables = search.scorer().variables();
  for (std::size_t turn = 0, calm = 0;
       calm < variables.size() && turn < max_sweeps * variables.size(); ++turn, ++calm) {
    const Var variable = variables[turn % variables.size()];
    const State first = search.assignment()[variable];
    for (State state = 0; state < search.scorer().model().states(variable); ++state) {
      if (state != first && search.attempt({{{variable, state}}})) calm = 0;
    }
  }
}

// Takes from `other` whatever is better. Differences that lie close together move together.
inline void fuse(LocalSearch& search, const Assignment& other) {
  const Scorer& scorer = search.scorer();
  const Model& model = scorer.model();
  std::vector<std::uint8_t> near(model.variable_count(), 0);
  for (const Change& change : search.move_to(other, scorer.variables())) {
    near[change.variable] = 1;
    scorer.graph().for_each_neighbour(
        change.variable, [&](Var each) { near[each] |= scorer.query()[each] == 0 ? 1 : 0; });
  }
  const Lists<Var> clusters = components_of(model, [&](Var each) { return near[each] != 0; });
  for (std::size_t each = 0; each < clusters.size(); ++each) {
    Move move = search.move_to(other, clusters[each]);
    std::erase_if(move, [&](const Change& change) { return scorer.query()[change.variable] == 0; });
    search.attempt(move);
  }
}

}  // namespace summax::marginal
