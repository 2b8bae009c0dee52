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
  BranchAndBound(Scorer& scorer, const BucketPlan& tree, const Buckets& buckets, Budget& budget)
      : scorer_(scorer),
        tree_(tree),
        buckets_(buckets),
        budget_(budget),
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

  // The subtree's value if that passes the threshold, and otherwise a bound on it. Once the work is
  // spent, an attained value may not be the best, and a bound means nothing.
  struct Outcome {
    double value;
    bool attained;
  };
  struct Frame {
    bool cached = false;
    std::vector<double> scores;  // rows over its states: own, totals, then one for each child
    std::vector<double> rows;    // one for each message that arrives at its parent
    std::vector<State> best;     // over its subtree's nodes
  };
  struct Entry {
    std::uint64_t context = 0;
    int node = -1;
    bool exact = false;
    double bound = 0;
  };

  [[nodiscard]] std::size_t states_of(const Node& node) const {
    return node.variable == kNoVar ? 1 : model_.states(node.variable);
  }

  void pass(Solution& best, double need) {
    const double cutoff = best.score + slack_;
    const Outcome outcome = solve(0, std::max(need, cutoff));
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

  Outcome solve(int node, double need) {
    work_ += kNodeWork;
    if (work_ > next_check_ || nodes_[node].summed) {
      next_check_ = work_ + 1e4;
      budget_.spend(work_ - std::exchange(reported_, work_));
      budget_.check();
      spent_ = work_done() > work_limit_;
    }
    if (!frames_[node].cached) return expand(node, need);
    const std::uint64_t context = model_.index(tree_.separator(nodes_[node].variable), assignment_);
    Entry& entry = cache_[scramble(context + scramble(node)) & (cache_.size() - 1)];
    if (entry.node == node && entry.context == context) {
      if (entry.bound <= need) return {entry.bound, false};
      if (nodes_[node].summed) return {entry.bound, true};
      // The states were not kept, but knowing the value makes them quick to find again.
      if (entry.exact) need = std::max(need, entry.bound - 2 * slack_);
    }
    const Outcome outcome = expand(node, need);
    entry = {context, spent_ ? -1 : node, outcome.attained, outcome.value};
    return outcome;
  }

  Outcome expand(int number, double need) {
    const Node& node = nodes_[number];
    if (node.summed) {
      for (const Var each : tree_.separator(node.variable)) scorer_.set(each, assignment_[each]);
      const double value = scorer_.tree().component_value(node.variable, budget_);
      return {value, value > need};
    }
    Frame& frame = frames_[number];
    const std::span<double> totals = bound_states(node, frame);
    Outcome best{kForbidden, false};
    for (std::size_t tried = 0; tried < totals.size() && !spent_; ++tried) {
      const auto top = std::ranges::max_element(totals);
      const double total = std::exchange(*top, kForbidden);
      if (total <= need) {
        if (!best.attained) best.value = std::max(best.value, total);
        break;
      }
      const Outcome outcome = solve_children(node, frame, top - totals.begin(), need);
      if (outcome.attained) {
        best = outcome;
        need = best.value + slack_ / 8;
        frame.best.clear();
        for (int each = std::max(number, 1); each < node.end; ++each) {
          frame.best.push_back(assignment_[nodes_[each].variable]);
        }
      } else if (!best.attained) {
        best.value = std::max(best.value, std::min(total, outcome.value));
      }
    }
    for (std::size_t each = 0; best.attained && each < frame.best.size(); ++each) {
      assignment_[nodes_[std::max(number, 1) + each].variable] = frame.best[each];
    }
    return best;
  }

  // Fills the frame's rows, and returns the one that bounds the subtree for each state.
  std::span<double> bound_states(const Node& node, Frame& frame) {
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
      double passing = 0;
      for (const MessageId id : child.passing) passing += readings_[id];
      std::ranges::fill(bounds, passing);
      for (std::size_t message = 0; message < child.arriving.size(); ++message) {
        const std::span<double> read = row(frames_[node.children[each]].rows, message);
        std::ranges::fill(read, 0);
        child.arriving[message].second.add_to(read, assignment_);
        for (std::size_t state = 0; state < states; ++state) bounds[state] += read[state];
      }
      for (std::size_t state = 0; state < states; ++state) totals[state] += bounds[state];
    }
    work_ += static_cast<double>(states * (node.terms.size() + node.children.size()));
    return totals;
  }

  // Given the state, the children are independent: each has to pass what the others leave to it.
  Outcome solve_children(const Node& node, const Frame& frame, std::size_t state, double need) {
    const std::size_t states = states_of(node);
    if (node.variable != kNoVar) assignment_[node.variable] = static_cast<State>(state);
    double solved = frame.scores[state];
    for (std::size_t each = 0; each < node.children.size(); ++each) {
      const int child = node.children[each];
      double others = solved;
      for (std::size_t later = each + 1; later < node.children.size(); ++later) {
        others += frame.scores[(2 + later) * states + state];
      }
      for (std::size_t message = 0; message < nodes_[child].arriving.size(); ++message) {
        readings_[nodes_[child].arriving[message].first] =
            frames_[child].rows[message * states + state];
      }
      const Outcome outcome = solve(child, need - others);
      if (!outcome.attained || (spent_ && each + 1 < node.children.size()))
        return {others + outcome.value, false};
      solved += outcome.value;
    }
    return {solved, true};
  }

  // Closed subtrees take their best states given the open ones.
  Assignment completed() {
    Assignment states = assignment_;
    for (const Var variable : scorer_.variables()) states[variable] = kNoState;
    for (const Node& node : nodes_ | std::views::drop(1))
      states[node.variable] = assignment_[node.variable];
    return descend(model_, buckets_.plan(), buckets_.tables(), std::move(states));
  }

  Scorer& scorer_;
  const Model& model_ = scorer_.model();
  const BucketPlan& tree_;
  const Buckets& buckets_;
  Budget& budget_;
  std::vector<Node> nodes_ = PseudoTree(model_, scorer_.query(), tree_, buckets_).nodes;
  std::vector<Frame> frames_ = std::vector<Frame>(nodes_.size());
  Assignment assignment_ = zeros_for(model_);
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
