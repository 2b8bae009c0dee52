// Sequential TRW for models whose edges are all Potts or truncated-linear.
#pragma once

#include "summax/image/sequential_trw.hpp"
#include "summax/solve/map_strategy.hpp"

namespace summax::stages {

// One round of proof takes ten to a hundred times as long as all of TRW. So work beyond the run's
// patience needs a deadline to ask for it, and on the largest images that time goes to TRW first.
inline void trws(Workspace<Map>& work, const Round& round) {
  const Budget& budget = work.budget;
  if (work.goal.all || !suits_sequential_trw(work.model)) return;
  const bool timed = budget.has_deadline() && round.last == kUntilDone;
  const bool persist = timed && work.model.total_states() > budget[tuning::kPersistStates];
  const auto patience =
      static_cast<int>(persist ? tuning::kTrwsPatience.highest : budget[tuning::kTrwsPatience]);
  const Status status = sequential_trw(work.best(), work.budget, patience, work.iterations);
  const double proof = budget[tuning::kProofWork] * work.model.total_states();
  const bool enough = !timed && proof > budget[tuning::kPatience];
  if (work.budget.expired() || (enough && work.iterations > 0 && work.best().solution().possible()))
    work.stop(status);
}

}  // namespace summax::stages
