// The log messages from links to variables, and the beliefs that they add up to:
// belief = unary + the sum of appearance x message.
// Messages are always finite. A state that one rules out is forbidden in `unary` and `beliefs`
// instead, and is then in no possible assignment.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "summax/base/parallel.hpp"
#include "summax/base/random.hpp"
#include "summax/messages/message_graph.hpp"

namespace summax::messages {

// Which variables send max messages, and how.
struct Senders {
  std::vector<std::uint8_t> maximised;
  bool any_max = false;
  bool any_sum = false;
  bool best_states_only = false;  // mixed-product's rule from max to sum
};

struct Step {
  double damping = 0;
  double tolerance = 0;
  double lowest = kForbidden;  // of a log message, whose best entry is 0

  // A sweep has converged when this is at most the tolerance for every message.
  [[nodiscard]] double excess(double fresh, double old) const {
    return std::abs(fresh - old) - tolerance * std::abs(fresh);
  }
};

class MessageState {
 public:
  MessageState(MessageGraph& source, Budget& budget)
      : graph(source),
        memory_(budget.reserve(8.0 * graph.message_states + 16.0 * graph.unary.size())) {
    messages.resize(graph.message_states);
    beliefs.resize(graph.unary.size());
  }

  void reset() {
    std::ranges::fill(messages, 0);
    std::ranges::copy(graph.unary, beliefs.begin());
  }
  void randomise(Random random, double spread, Budget& budget) {
    for (double& entry : messages) entry = spread * std::log(1 - random.uniform());
    gather_beliefs(budget);
  }
  void gather_beliefs(Budget& budget) {
    parallel_chunks(budget, graph.model.variable_count(), 8192, [&](Var begin, Var end) {
      for (Var variable = begin; variable < end; ++variable) {
        const auto total = belief(variable);
        const double* unary = &graph.unary[graph.model.first_state(variable)];
        for (std::size_t state = 0; state < total.size(); ++state) total[state] = unary[state];
        for (const SlotId id : graph.slots_of[variable]) {
          const Slot& slot = graph.slots[id];
          const double share = graph.appearance(slot.link);
          for (std::size_t state = 0; state < total.size(); ++state) {
            total[state] += share * messages[slot.message + state];
          }
        }
      }
    });
  }

  std::span<double> belief(Var variable) { return graph.model.row(beliefs, variable); }
  [[nodiscard]] std::span<const double> belief(Var variable) const {
    return graph.model.row(beliefs, variable);
  }

  // Gives `kernel` a link's table and its cavities: `totals` less the link's own messages.
  void load(kernels::FactorKernel& kernel, LinkId link, std::span<const double> totals,
            const double* weights = nullptr) const {
    kernels::ScaledTable table = graph.table(link);
    table.weights = weights;
    kernel.open(table);
    add_cavities(kernel, graph.ends(link), totals);
  }
  void add_cavities(kernels::FactorKernel& kernel, std::span<const Slot> ends,
                    std::span<const double> totals) const {
    for (const Slot& slot : ends) {
      const auto cavity = kernel.add_axis(graph.model.states(slot.variable));
      const double* total = &totals[graph.model.first_state(slot.variable)];
      for (std::size_t state = 0; state < cavity.size(); ++state) {
        cavity[state] = total[state] - messages[slot.message + state];
      }
    }
  }

  // Takes in a message, scaled so that its best possible state has 0, and returns its excess.
  double receive(const Slot& slot, std::span<const double> fresh, Step step) {
    const std::size_t first = graph.model.first_state(slot.variable);
    double* total = &beliefs[first];
    double top = kForbidden;
    for (std::size_t state = 0; state < fresh.size(); ++state) {
      top = std::max(top, total[state] == kForbidden ? kForbidden : fresh[state]);
    }
    const double share = graph.appearance(slot.link);
    double excess = 0;
    for (std::size_t state = 0; state < fresh.size(); ++state) {
      if (total[state] == kForbidden) continue;
      double target = fresh[state] - top;
      if (!(target > step.lowest)) [[unlikely]] {
        if (fresh[state] == kForbidden) {
          total[state] = graph.unary[first + state] = kForbidden;
          excess = kInfinity;
          continue;
        }
        target = step.lowest;
      }
      double& message = messages[slot.message + state];
      const double damped = target + step.damping * (message - target);
      excess = std::max(excess, step.excess(target, message));
      total[state] += share * (damped - message);
      message = damped;
    }
    return excess;
  }

  // True once some variable has no possible state.
  [[nodiscard]] bool contradicted() const {
    for (Var variable = 0; variable < graph.model.variable_count(); ++variable) {
      if (kernels::largest(belief(variable)) == kForbidden) return true;
    }
    return graph.constant.is_forbidden();
  }

  MessageGraph& graph;
  Buffer<double> messages;
  Buffer<double> beliefs;

 private:
  Budget::Reservation memory_;
};

}  // namespace summax::messages
