// Spanning trees that cover every link, and the bound that they give (Wainwright et al. 2005).
// Whatever the messages, the score is the mean over the trees of: all beliefs, plus each of the
// tree's links less its messages. So the mean of the trees' own maxima, or log sums, is a bound.
#pragma once

#include <algorithm>
#include <ranges>
#include <vector>

#include "summax/base/disjoint_sets.hpp"
#include "summax/messages/state.hpp"
#include "summax/messages/traversal.hpp"

namespace summax::messages {

class TreeCover {
 public:
  // Each tree takes the least used links first. Sets the graph's appearance probabilities.
  TreeCover(MessageGraph& graph, Budget& budget) : memory_(budget, 12.0 * graph.link_count()) {
    std::vector<std::int32_t> uses(graph.link_count());
    std::vector<LinkId> order = numbers_below(graph.link_count());
    const auto fewer_uses = [&](LinkId first, LinkId second) { return uses[first] < uses[second]; };
    while (!order.empty() && uses[order.front()] == 0) {
      if (trees_.size() * order.size() > kGraceWork) budget.check();
      memory_.grow(graph.link_count() / 8.0);
      std::vector<bool>& tree = trees_.emplace_back(graph.link_count());
      DisjointSets sets(graph.model.variable_count());
      for (Pacer pace = Pacer::patient(&budget); const LinkId link : order) {
        pace();
        tree[link] = join_if_apart(sets, graph.ends(link));
        if (tree[link]) ++uses[link];
      }
      // Both halves stay sorted, so a merge restores the order.
      const auto taken = std::ranges::stable_partition(order, [&](LinkId id) { return !tree[id]; });
      std::inplace_merge(order.begin(), taken.begin(), order.end(), fewer_uses);
    }
    graph.appearances = list_over(uses, [&](double count) { return count / trees_.size(); });
  }

  // Bounds the best score, or else log Z. Out of time, a large model gets no bound.
  Bound bound(const MessageState& state, bool maximise, Budget& budget) const {
    const bool slow =
        trees_.size() * (state.graph.table_entries + state.graph.slots.size()) > kGraceWork;
    const double bytes = 12.0 * state.beliefs.size();
    const int threads = threads_that_fit(budget, 2 * bytes);
    const auto memory = budget.reserve(bytes * (threads + 1));
    const Buffer<double> beliefs = raised_beliefs(state);
    std::vector<Bound> parts(trees_.size());
    try {
      const auto solve = [&](std::size_t tree) {
        parts[tree] = solve_tree(state, beliefs, trees_[tree], maximise, slow ? &budget : nullptr);
      };
      parallel_for(budget, parts.size(), solve, state.graph.table_entries < 4096 ? 1 : threads);
    } catch (const LimitReached&) {
      return {};
    }
    AccurateSum total;
    double error = 0;
    for (const Bound& part : parts) {
      total += part.value;
      error += part.error;
    }
    const auto count = static_cast<double>(parts.size());
    const double mean = total.value() / count;
    return {mean + (mean > kForbidden ? 2 * kEpsilon * std::abs(mean) : 0), error / count};
  }

 private:
  static constexpr std::size_t kGraceWork = std::size_t{1} << 22;

  static constexpr double kRounding = 4 * kEpsilon;

  // Each state is raised by the rounding of its own sums, so that the huge numbers of states that
  // lose by far neither lower the bound nor loosen it.
  static Buffer<double> raised_beliefs(const MessageState& state) {
    const MessageGraph& graph = state.graph;
    Buffer<double> beliefs(graph.unary.size());
    for (Var variable = 0; variable < graph.model.variable_count(); ++variable) {
      const std::size_t first = graph.model.first_state(variable);
      for (State at = 0; at < graph.model.states(variable); ++at) {
        AccurateSum belief;
        belief += graph.unary[first + at];
        double magnitude = -graph.unary[first + at];
        for (const SlotId id : graph.slots_of[variable]) {
          const double message = state.messages[graph.slots[id].message + at];
          belief += graph.appearance(graph.slots[id].link) * message;
          magnitude += std::abs(message);
        }
        beliefs[first + at] = belief.value() + (magnitude < kInfinity ? kRounding * magnitude : 0);
      }
    }
    return beliefs;
  }

  static bool join_if_apart(DisjointSets& sets, std::span<const Slot> ends) {
    for (std::size_t first = 1; first < ends.size(); ++first) {
      for (std::size_t second = 0; second < first; ++second) {
        if (sets.find(ends[first].variable) == sets.find(ends[second].variable)) return false;
      }
    }
    for (const Slot& end : ends.subspan(1)) sets.join(ends[0].variable, end.variable);
    return true;
  }

  // With a budget, it may throw LimitReached.
  static Bound solve_tree(const MessageState& state, Buffer<double> totals,
                          const std::vector<bool>& tree, bool maximise, Budget* budget) {
    if (budget != nullptr) budget->check();
    const MessageGraph& graph = state.graph;
    const Traversal walk(graph, [&](LinkId link) { return tree[link]; }, budget);
    const auto total_of = [&](Var variable) { return graph.model.row(totals, variable); };
    kernels::FactorKernel kernel;
    AccurateSum value = graph.constant;
    double magnitude = std::abs(value.value());
    Pacer pace(budget);
    for (const SlotId entry : walk.entries | std::views::reverse) {
      const Slot& slot = graph.slots[entry];
      pace(graph.links[slot.link].size);
      const auto total = total_of(slot.variable);
      state.load(kernel, slot.link, totals);
      const auto fresh =
          kernel.reduce(graph.axis(entry), maximise ? kernel.kAllAxes : 0, total.data());
      std::size_t best = 0;
      for (std::size_t at = 0; at < total.size(); ++at) {
        const double size = std::abs(total[at]) + std::abs(fresh[at]) + (maximise ? 0 : 1);
        total[at] += fresh[at] - state.messages[slot.message + at];
        if (size < kInfinity) total[at] += kRounding * size;
        if (total[at] > total[best]) best = at;
      }
      const double top = total[best];
      if (top == kForbidden) return {kForbidden, 0};
      for (double& each : total) each -= top;
      value += top;
      magnitude +=
          std::abs(top) + std::abs(fresh[best]) + std::abs(state.messages[slot.message + best]);
    }
    for (const Var root : walk.roots) {
      const double top =
          maximise ? kernels::largest(total_of(root)) : kernels::log_sum(total_of(root));
      value += top;
      if (!maximise && top > kForbidden) value += kRounding * (1 + std::abs(top));
    }
    for (const Var variable : walk.variables) {
      magnitude += std::abs(kernels::largest(state.belief(variable))) + (maximise ? 0 : 1);
    }
    const double bound = value.value();
    if (bound == kForbidden) return {kForbidden, 0};
    return {bound + kEpsilon * std::abs(bound), 8 * kRounding * magnitude};
  }

  Budget::Reservation memory_;
  std::vector<std::vector<bool>> trees_;
};

}  // namespace summax::messages
