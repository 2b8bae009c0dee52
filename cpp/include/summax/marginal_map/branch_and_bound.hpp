// AND/OR branch and bound over the query (Marinescu, Dechter and Ihler 2014), guided by weighted
// mini-buckets and with exact sums at its leaves. It asks whether any score passes a threshold that
// falls from the bound towards the best score, so each pass that ends lowers the bound.
#pragma once

#include <algorithm>
#include <vector>

#include "summax/marginal_map/pseudo_tree.hpp"
#include "summax/marginal_map/scorer.hpp"

namespace summax::marginal {

class BranchAndBound {
 public:
  // The scorer must be exact. It is left at no particular states.
  // There is no search if the messages would pass more than `max_passing` nodes in all.
  BranchAndBound(Scorer& scorer, const BucketPlan& tree, const Buckets& buckets, Budget& budget,
                 double max_passing = kInfinity)
      : scorer_(scorer),
        tree_(tree),
        buckets_(buckets),
        budget_(budget),
        pseudo_tree_(model_, scorer.query(), tree, buckets, max_passing, budget),
        readings_(buckets.plan().size()) {
    for (std::size_t node = 0; node < nodes_.size(); ++node) prepare(nodes_[node], frames_[node]);
  }

  [[nodiscard]] double work_done() const { return work_ + scorer_.work_done(); }

  // Looks for a better score than that of `best`, whose bound must be finite, for about `work`.
  void improve(Solution& best, double work) {
    allow(best, work);
    if (!spent_) pass(best, kForbidden);
  }

  // The same by passes that each lower the bound.
  void close_gap(Solution& best, double work) {
    allow(best, work);
    double step = (best.bound - best.score) / 32;
    for (double previous = 0; !best.proved() && !spent_;) {
      const double start = work_done();
      pass(best, best.bound - step);
      if (!best.proved()) budget_.record(best.score, best.bound);
      // Passes that grow about fourfold waste little on repeats, and little on overshooting.
      const double cost = work_done() - start;
      step *= cost < 3 * previous || previous == 0 ? 1.5 : cost > 8 * previous ? 0.6 : 1;
      previous = cost;
    }
  }

 private:
  static constexpr double kNodeWork = 30;
  static constexpr double kEntriesPerStep = 16;      // of a plain pass over a list
  static constexpr std::size_t kNoTrial = SIZE_MAX;  // past every child: no state is being tried

  // The subtree's value if that passes the threshold, and otherwise a bound on it. Once the work is
  // spent, an attained value may not be the best, and a bound means nothing.
  struct Outcome {
    double value;
    bool attained;
  };
  struct Entry {
    std::uint64_t context = 0;
    int node = -1;
    bool exact = false;
    double bound = 0;
  };
  // Where the search stands at a node. The tree may be too tall for recursion.
  struct Frame {
    bool cached = false;
    std::uint64_t context = 0;
    std::vector<double> scores;  // rows over its states: own, totals, then one for each child
    std::vector<double> rows;    // one for each message that arrives at its parent
    double need = 0;
    Outcome best{};
    std::size_t saved = 0;  // where its part of `saved_` starts
    // For the state that is being tried:
    double total = 0;   // its bound
    double solved = 0;  // its own score, and its solved children's
    double others = 0;  // that, and the bounds of the children after this one
    std::size_t child = kNoTrial;
  };

  [[nodiscard]] std::size_t states_of(const Node& node) const {
    return node.variable == kNoVar ? 1 : model_.states(node.variable);
  }

  void pass(Solution& best, double need) {
    const double cutoff = best.score + slack_;
    const Outcome outcome = solve(std::max(need, cutoff));
    if (outcome.attained) {
      Assignment states = completed();
      best.score = scorer_.score(states);
      best.assignment = std::move(states);
    }
    if (spent_) return;
    best.bound = std::min(best.bound, outcome.value + slack_);
    if (outcome.attained || outcome.value <= cutoff || need <= cutoff) best.prove();
  }

  void prepare(const Node& node, Frame& frame) {
    frame.scores.resize((2 + node.children.size()) * states_of(node));
    for (const int child : node.children) {
      frames_[child].rows.resize(nodes_[child].arriving.size() * states_of(node));
      const std::span<const Var> context = tree_.separator(nodes_[child].variable);
      const double contexts = entry_count(model_, context);
      // A context that only adds the parent to the parent's own is never met twice.
      frames_[child].cached =
          contexts < 0x1p63 && (node.variable == kNoVar || nodes_[child].summed ||
                                context.size() < tree_.scope(node.variable).size());
    }
  }

  void allow(const Solution& best, double work) {
    spent_ = nodes_.empty();
    work_limit_ = work_done() + work;
    slack_ = scorer_.rounding_of(best.possible() ? best.score : best.bound);
    const double entries =
        std::min({work / 256, 0x1p22, budget_.memory_left() / 2 / sizeof(Entry)});
    const std::size_t size = std::bit_floor(static_cast<std::size_t>(std::max(entries, 1.0)));
    if (size <= cache_.size()) return;
    reservation_ = budget_.reserve(size * sizeof(Entry));
    cache_.assign(size, {});
  }

  Outcome solve(double need) {
    enter(0, need);
    for (int node = 0;;) {
      if (const int child = next_child(node); child == 0) {
        const Outcome outcome = leave(node);
        if (node == 0) return outcome;
        node = nodes_[node].parent;
        absorb(node, outcome);
      } else if (const auto known = enter(child, frames_[node].need - frames_[node].others)) {
        absorb(node, *known);
      } else {
        node = child;
      }
    }
  }

  Entry& entry_of(int node) {
    return cache_[scramble(frames_[node].context + scramble(node)) & (cache_.size() - 1)];
  }

  // Returns the node's outcome if that takes no branching, and otherwise sets up its frame.
  std::optional<Outcome> enter(int number, double need) {
    const Node& node = nodes_[number];
    Frame& frame = frames_[number];
    work_ += kNodeWork;
    if (work_ > next_check_ || node.summed) {
      next_check_ = work_ + 1e4;
      budget_.spend(work_ - std::exchange(reported_, work_));
      budget_.check();
      spent_ = work_done() > work_limit_;
    }
    if (frame.cached) {
      frame.context = model_.index(tree_.separator(node.variable), assignment_);
      const Entry& entry = entry_of(number);
      if (entry.node == number && entry.context == frame.context) {
        if (entry.bound <= need || node.summed) return Outcome{entry.bound, entry.bound > need};
        // The states were not kept, but knowing the value makes them quick to find again.
        if (entry.exact) need = std::max(need, entry.bound - 2 * slack_);
      }
    }
    frame.saved = saved_.size();
    if (node.summed) {
      for (const Var each : tree_.separator(node.variable)) scorer_.set(each, assignment_[each]);
      const double value = scorer_.tree().component_value(node.variable, budget_);
      frame.best = {value, value > need};
      return leave(number);
    }
    frame.need = need;
    frame.best = {kForbidden, false};
    frame.child = kNoTrial;
    bound_states(node, frame);
    return {};
  }

  // Restores the subtree's best states, and caches its outcome.
  Outcome leave(int node) {
    const Frame& frame = frames_[node];
    std::ranges::copy(std::span(saved_).subspan(frame.saved), &chosen_[node]);
    saved_.resize(frame.saved);
    if (frame.cached)
      entry_of(node) = {frame.context, spent_ ? -1 : node, frame.best.attained, frame.best.value};
    return frame.best;
  }

  // Moves on to the state with the highest bound. False if none is left that could pass the need.
  bool next_state(int number) {
    const Node& node = nodes_[number];
    Frame& frame = frames_[number];
    const bool improved = frame.child != kNoTrial;
    if (improved) {
      frame.best = {frame.solved, true};
      frame.need = frame.solved + slack_ / 8;
      saved_.resize(frame.saved);
    }
    const auto totals = std::span(frame.scores).subspan(states_of(node), states_of(node));
    const auto top = std::ranges::max_element(totals);
    frame.total = std::exchange(*top, kForbidden);
    if (spent_ || frame.total <= frame.need) {
      abandon(frame, frame.total);
      return false;
    }
    if (improved) {
      if (pace_(node.size)) budget_.require(2.0 * sizeof(State) * saved_.size());
      saved_.insert(saved_.end(), &chosen_[number], &chosen_[number] + node.size);
      work_ += node.size / kEntriesPerStep;
    }
    chosen_[number] = static_cast<State>(top - totals.begin());
    if (node.variable != kNoVar) assignment_[node.variable] = chosen_[number];
    frame.solved = frame.scores[chosen_[number]];
    frame.child = 0;
    return true;
  }

  static void abandon(Frame& frame, double bound) {
    if (!frame.best.attained) frame.best.value = std::max(frame.best.value, bound);
    frame.child = kNoTrial;
  }

  void bound_states(const Node& node, Frame& frame) {
    const std::size_t states = states_of(node);
    const auto row = [&](std::vector<double>& rows, std::size_t each) {
      return std::span(rows).subspan(each * states, states);
    };
    const std::span<double> own = row(frame.scores, 0);
    const std::span<double> totals = row(frame.scores, 1);
    std::ranges::fill(own, 0);
    for (const Term& term : node.terms) term.add_to(own, assignment_);
    std::ranges::copy(own, totals.begin());
    for (std::size_t each = 0; each < node.children.size(); ++each) {
      const Node& child = nodes_[node.children[each]];
      const std::span<double> bounds = row(frame.scores, 2 + each);
      std::ranges::fill(bounds, sum_over(child.passing, [&](auto id) { return readings_[id]; }));
      work_ += static_cast<double>(child.passing.size()) / kEntriesPerStep;
      for (std::size_t message = 0; message < child.arriving.size(); ++message) {
        const std::span<double> read = row(frames_[node.children[each]].rows, message);
        std::ranges::fill(read, 0);
        child.arriving[message].second.add_to(read, assignment_);
        for (std::size_t state = 0; state < states; ++state) bounds[state] += read[state];
      }
      for (std::size_t state = 0; state < states; ++state) totals[state] += bounds[state];
    }
    work_ += static_cast<double>(states * (node.terms.size() + node.children.size()));
  }

  // Given the state, the children are independent: each has to pass what the others leave to it.
  // Returns the next that must be solved, or 0 if the node is done.
  int next_child(int number) {
    const Node& node = nodes_[number];
    Frame& frame = frames_[number];
    while (frame.child >= node.children.size()) {
      if (!next_state(number)) return 0;
    }
    const std::size_t states = states_of(node);
    const int child = node.children[frame.child];
    frame.others = frame.solved;
    for (std::size_t later = frame.child + 1; later < node.children.size(); ++later)
      frame.others += frame.scores[(2 + later) * states + chosen_[number]];
    for (std::size_t message = 0; message < nodes_[child].arriving.size(); ++message) {
      readings_[nodes_[child].arriving[message].first] =
          frames_[child].rows[message * states + chosen_[number]];
    }
    return child;
  }

  void absorb(int node, Outcome of_child) {
    Frame& frame = frames_[node];
    const bool last = ++frame.child == nodes_[node].children.size();
    frame.solved += of_child.value;
    if (!of_child.attained || (spent_ && !last))
      abandon(frame, std::min(frame.total, frame.others + of_child.value));
  }

  // Closed subtrees take their best states given the open ones.
  Assignment completed() {
    Assignment states = assignment_;
    for (const Var variable : scorer_.variables()) states[variable] = kNoState;
    for (std::size_t node = 1; node < nodes_.size(); ++node)
      states[nodes_[node].variable] = chosen_[node];
    return descend(model_, buckets_.plan(), buckets_.tables(), std::move(states));
  }

  Scorer& scorer_;
  const Model& model_ = scorer_.model();
  const BucketPlan& tree_;
  const Buckets& buckets_;
  Budget& budget_;
  PseudoTree pseudo_tree_;
  const std::vector<Node>& nodes_ = pseudo_tree_.nodes;
  std::vector<Frame> frames_ = std::vector<Frame>(nodes_.size());
  Assignment assignment_ = zeros_for(model_);
  std::vector<State> chosen_ = std::vector<State>(nodes_.size());
  // A stack: the best of `chosen_` under each node that tries for better.
  std::vector<State> saved_;
  Pacer pace_{&budget_};
  std::vector<double> readings_;  // by message: its entry under the states above
  Budget::Reservation reservation_;
  std::vector<Entry> cache_;
  double slack_ = 0;
  double work_ = 0;
  double reported_ = 0;
  double work_limit_ = 0;
  double next_check_ = 0;
  bool spent_ = false;
};

}  // namespace summax::marginal
