// The best states and the lowest bound of a run, to which every stage brings what it finds.
#pragma once

#include <algorithm>
#include <utility>

#include "summax/marginal_map/block_search.hpp"

namespace summax::marginal {

struct Standing {
  Scorer& scorer;
  Budget& budget;
  Solution best{};

  [[nodiscard]] bool finished() const {
    return best.proved() || (scorer.variables().empty() && !best.assignment.empty());
  }

  [[nodiscard]] double gap() const { return best.bound - best.score; }

  // `bound` may lack its allowance for rounding.
  void bound_by(double bound) {
    best.bound = std::min(best.bound, bound + scorer.rounding_of(bound));
    record();
  }

  // Takes all of `states`, or the parts that help. Returns their own score.
  double offer(Assignment states) {
    if (states.empty() || best.proved()) return kForbidden;
    const double score = scorer.score(states);
    if (best.assignment.empty() || scorer.beats(score, best.score)) {
      std::swap(best.assignment, states);
      best.score = score;
      record();
    }
    if (best.possible() && !states.empty() && scorer.exact()) {
      LocalSearch search(scorer, best, budget);
      fuse(search, states);
      record();
    }
    return score;
  }

  // `solution` may be the best itself.
  void settle(BlockSearch& blocks, Solution& solution, const std::vector<Var>& centres) {
    if (!solution.possible() || finished()) return;
    LocalSearch search(scorer, solution, budget);
    blocks.settle(search, centres, [&] { record(); });
  }

  // An estimate proves nothing, and stays out of the trace.
  void record() {
    if (best.bound == kForbidden) best.prove();
    if (!scorer.exact()) return budget.record(kForbidden, best.bound);
    const double slack = 2 * scorer.rounding_of(best.score);
    if (best.bound <= best.score + slack || finished()) best.prove();
    budget.record(best.score, best.proved() ? best.score + 2 * slack : best.bound);
  }
};

}  // namespace summax::marginal
