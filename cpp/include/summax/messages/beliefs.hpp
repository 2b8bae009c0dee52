// What is read off the messages: normalised beliefs and the estimate of log Z.
#pragma once

#include <vector>

#include "summax/messages/state.hpp"

namespace summax::messages {

// Adds up `term(begin, end)` over chunks of [0, count), in an order that threads do not change.
AccurateSum sum_chunks(Budget& budget, std::size_t count, std::size_t chunk, auto term) {
  AccurateSum total;
  for (const AccurateSum& part : map_chunks(budget, count, chunk, term)) total += part;
  return total;
}

inline std::vector<double> variable_beliefs(const MessageState& state, Budget& budget) {
  const Model& model = state.graph.model;
  std::vector<double> beliefs(state.beliefs.begin(), state.beliefs.end());
  parallel_chunks(budget, model.variable_count(), 4096, [&](Var begin, Var end) {
    for (Var variable = begin; variable < end; ++variable) {
      kernels::normalise(model.row(beliefs, variable));
    }
  });
  return beliefs;
}

inline Lists<double> factor_beliefs(const MessageState& state, Budget& budget) {
  const MessageGraph& graph = state.graph;
  const auto entries = static_cast<double>(graph.table_entries + graph.model.stored_entries());
  budget.require(entries < 0x1p32 ? 16 * entries : kInfinity);
  Lists<double> beliefs;
  kernels::FactorKernel kernel;
  std::vector<double> joint;
  for (FactorId id = 0, link = 0; id < graph.model.factor_count(); ++id) {
    const Factor factor = graph.model.factor(id);
    joint.assign(factor.size(), 0);
    if (graph.is_link(factor)) {
      state.load(kernel, link++, state.beliefs);
      kernel.write_joint(joint);
    } else {
      for (const Var variable : factor.scope) {
        if (graph.model.states(variable) > 1)
          std::ranges::copy(state.belief(variable), joint.begin());
      }
    }
    kernels::normalise(joint);
    beliefs.append(joint);
  }
  return beliefs;
}

// For a pair of binary variables, where the general kernel would spend its time on overhead.
inline double binary_log_total(const MessageState& state, LinkId link) {
  const auto ends = state.graph.ends(link);
  const kernels::ScaledTable table = state.graph.table(link);
  const auto cavity = [&](int side, State label) {
    return state.belief(ends[side].variable)[label] - state.messages[ends[side].message + label];
  };
  const auto entry = [&](State row, State column) {
    return table[2 * row + column] + cavity(0, row) + cavity(1, column);
  };
  const Eigen::Array4d joint(entry(0, 0), entry(0, 1), entry(1, 0), entry(1, 1));
  const double top = joint.maxCoeff();
  return top == kForbidden ? top : top + std::log((joint - top).exp().sum());
}

// At a fixed point a link's belief adds up to its first variable's, so one slice of the table, at
// that variable's best state, gives the ratio of their totals.
inline double sliced_log_total(const MessageState& state, kernels::FactorKernel& kernel,
                               LinkId link) {
  const auto ends = state.graph.ends(link);
  const auto belief = state.belief(ends[0].variable);
  const std::size_t best = std::ranges::max_element(belief) - belief.begin();
  kernels::ScaledTable table = state.graph.table(link);
  const std::size_t size = table.entries.size() / belief.size();
  table.entries = table.entries.subspan(best * size, size);
  kernel.open(table);
  state.add_cavities(kernel, ends.subspan(1), state.beliefs);
  return kernels::log_sum(belief) + kernel.reduce(kernel.kNoAxis, 0)[0] -
         state.messages[ends[0].message + best];
}

// The links' share of the free energy: the sum of appearance x the log of the belief's total.
// Whole tables give the better estimate before convergence, but may cost more than the run did.
inline AccurateSum link_log_totals(const MessageState& state, Budget& budget) {
  const MessageGraph& graph = state.graph;
  const bool large = graph.table_entries > std::size_t{1} << 24;
  const std::size_t chunk = 1 + 16384 * graph.links.size() / (graph.table_entries + 1);
  return sum_chunks(budget, graph.link_count(), chunk, [&](LinkId begin, LinkId end) {
    kernels::FactorKernel kernel;
    AccurateSum total;
    for (LinkId link = begin; link < end; ++link) {
      double own = graph.links[link].size == 4 ? binary_log_total(state, link)
                   : large                     ? sliced_log_total(state, kernel, link)
                                               : kForbidden;
      if (own == kForbidden) {
        state.load(kernel, link, state.beliefs);
        own = kernel.reduce(kernel.kNoAxis, 0)[0];
      }
      total += graph.appearance(link) * own;
    }
    return total;
  });
}

// The Bethe or TRW estimate, in the form that equals the negative free energy at a fixed point.
inline double estimate_log_partition(const MessageState& state, AccurateSum links, Budget& budget) {
  const MessageGraph& graph = state.graph;
  links += graph.constant;
  links += sum_chunks(budget, graph.model.variable_count(), 4096, [&](Var begin, Var end) {
    AccurateSum total;
    for (Var variable = begin; variable < end; ++variable) {
      double count = 1;
      for (const SlotId slot : graph.slots_of[variable])
        count -= graph.appearance(graph.slots[slot].link);
      total += count * kernels::log_sum(state.belief(variable));
    }
    return total;
  });
  return links.value();
}

}  // namespace summax::messages
