// The update rules at one link, in double precision, for any arity, scale and hard zeros.
#pragma once

#include <bit>

#include "summax/messages/state.hpp"

namespace summax::messages {

using Axes = kernels::FactorKernel::Axes;

struct LinkTask {
  LinkId link;
  Axes targets;
  const double* weights = nullptr;  // the table's plain weights, if they are kept
};

// Mixed-product's restriction of max variables to their best states. The other states get a
// weight too small to count instead of none, since a zero in a message is taken as a proof.
inline void keep_best_states(const MessageState& state, kernels::FactorKernel& kernel,
                             std::span<const Slot> ends, Axes maximised) {
  double low = kInfinity;
  for (const double entry : kernel.log_table()) {
    if (entry != kForbidden) low = std::min(low, entry);
  }
  const double penalty = 40 + std::max(0.0, kernels::largest(kernel.log_table()) - low);
  for (; maximised != 0; maximised &= maximised - 1) {
    const int axis = std::countr_zero(maximised);
    const auto belief = state.belief(ends[axis].variable);
    const double best = kernels::largest(belief);
    const auto cavity = kernel.edit_axis(axis);
    for (std::size_t at = 0; at < cavity.size(); ++at) {
      cavity[at] = belief[at] == kForbidden ? kForbidden
                   : belief[at] == best     ? -state.messages[ends[axis].message + at]
                                            : -penalty;
    }
  }
}

// Algorithm 1 of Jiang, Rai and Daume: sends to the target axes, and returns the largest excess.
inline double update_link(MessageState& state, kernels::FactorKernel& kernel, LinkTask task,
                          const Senders& senders, Step step) {
  const auto ends = state.graph.ends(task.link);
  state.load(kernel, task.link, state.beliefs, task.weights);
  Axes maximised = 0;
  for (std::size_t axis = 0; axis < ends.size(); ++axis) {
    maximised |= Axes{senders.maximised[ends[axis].variable]} << axis;
  }
  // Under reweighting each message works against all the link's others, so a link with many ends
  // overshoots unless it takes shorter steps.
  if (ends.size() > 2) {
    const double overshoot = (ends.size() - 2) * (1 - state.graph.appearance(task.link));
    step.damping = std::max(step.damping, overshoot / (1 + overshoot));
  }
  double excess = 0;
  const auto send = [&](Axes receivers, Axes max_senders) {
    for (; receivers != 0; receivers &= receivers - 1) {
      const int axis = std::countr_zero(receivers);
      const double* belief = state.belief(ends[axis].variable).data();
      const auto fresh = kernel.reduce(axis, max_senders, belief);
      excess = std::max(excess, state.receive(ends[axis], fresh, step));
    }
  };
  const Axes targets = task.targets & ((Axes{1} << ends.size()) - 1);
  if (senders.best_states_only && maximised != 0 && (targets & ~maximised) != 0) {
    send(targets & maximised, maximised);
    keep_best_states(state, kernel, ends, maximised);
    send(targets & ~maximised, 0);
  } else {
    send(targets, maximised);
  }
  return excess;
}

}  // namespace summax::messages
