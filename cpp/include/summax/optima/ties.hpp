// Turns candidates that are near the optimum into exactly the set of optima.
// Each choice of state is compared with the best one in its context, on just the entries in which
// their best completions differ, so the tie rule is local however large the model.
#pragma once

#include <algorithm>
#include <vector>

#include "summax/base/key_index.hpp"
#include "summax/optima/comparison.hpp"
#include "summax/optima/decision_graph.hpp"
#include "summax/order/bucket_plan.hpp"

namespace summax {

// `Candidates` names each pair of a variable and a state of its separator by a key, and has
//   for_each_choice(variable, key, assignment, visit): calls visit(state, choice) for each
//   candidate key(variable, choice, nth, assignment): the key of the choice's nth child, which is
//   `variable`
// where `assignment` holds the separator's states. The roots are the children of choice kTop.
template <class Candidates>
class TieJudge {
 public:
  static constexpr std::int32_t kTop = -1;

  TieJudge(const Model& model, const BucketPlan& tree, const Candidates& candidates,
           const TieRule& rule, Budget& budget)
      : model_(model),
        tree_(tree),
        candidates_(candidates),
        rule_(rule),
        budget_(budget),
        latest_(model.variable_count(), kNone) {}

  DecisionGraph run() {
    for (Var variable = 0; variable < model_.variable_count(); ++variable) {
      if (tree_.parent(variable) == kNoVar) roots_.push_back(reach(variable, kTop, roots_.size()));
    }
    for (const Var variable : tree_.order() | std::views::reverse) {
      for (Id node = latest_[variable]; node != kNone; node = nodes_[node].earlier) expand(node);
    }
    for (auto node = top_down_.rbegin(); node != top_down_.rend(); ++node) judge(nodes_[*node]);
    return kept();
  }

 private:
  using Id = std::int32_t;
  static constexpr Id kNone = -1;

  struct Node {
    Var variable;
    Id earlier;  // the previous node of the same variable
    std::uint64_t key;
    Id first_arc = 0;
    Id end_arc = 0;
    Id best_arc = 0;
    Id emitted = kNone;
    double spread = 0;  // the most by which a kept completion falls short of the best
  };
  struct Arc {
    State state;
    bool kept = false;
    AccurateSum score{};  // of the best completion
    double rounding = 0;  // over all the entries of that completion
  };

  Id reach(Var variable, std::int32_t choice, std::size_t nth) {
    const std::uint64_t key = candidates_.key(variable, choice, nth, assignment_);
    const Id node = known_.insert(key);
    if (node == std::ssize(nodes_)) {
      nodes_.push_back({variable, std::exchange(latest_[variable], node), key});
      for (const Var other : tree_.separator(variable)) contexts_.push(assignment_[other]);
      contexts_.close();
    }
    return node;
  }

  void expand(Id node) {
    const Var variable = nodes_[node].variable;
    const State* context = contexts_[node].data();
    for (const Var other : tree_.separator(variable)) assignment_[other] = *context++;
    nodes_[node].first_arc = static_cast<Id>(arcs_.size());
    const std::uint64_t key = nodes_[node].key;
    candidates_.for_each_choice(variable, key, assignment_, [&](State state, std::int32_t choice) {
      assignment_[variable] = state;
      arcs_.push_back({state});
      for (const FactorId id : tree_.factors(variable))
        entries_.push(model_.entry(id, assignment_));
      entries_.close();
      std::size_t nth = 0;
      tree_.for_each_child(variable,
                           [&](Var child) { children_.push(reach(child, choice, nth++)); });
      children_.close();
    });
    nodes_[node].end_arc = static_cast<Id>(arcs_.size());
    top_down_.push_back(node);
    if (top_down_.size() % 1024 == 0) account();
  }

  void account() {
    budget_.check();
    // Doubled, for the slack in growing arrays and for the result.
    const double bytes = 2.0 * (nodes_.size() * (sizeof(Node) + 32) + arcs_.size() * sizeof(Arc) +
                                contexts_.bytes() + entries_.bytes() + children_.bytes());
    memory_.resize(bytes);
  }

  void judge(Node& node) {
    if (node.first_arc % 1024 == 1023) budget_.check();
    node.best_arc = node.first_arc;
    const auto factors = tree_.factors(node.variable);
    for (Id id = node.first_arc; id < node.end_arc; ++id) {
      Arc& arc = arcs_[id];
      for (std::size_t place = 0; place < factors.size(); ++place) {
        arc.score += entries_[id][place];
        arc.rounding += model_.factor(factors[place]).rounding.at_most(entries_[id][place]);
      }
      for (const Id child : children_[id]) {
        arc.score += arcs_[nodes_[child].best_arc].score;
        arc.rounding += arcs_[nodes_[child].best_arc].rounding;
      }
      if (id > node.first_arc && shortfall(id, node.best_arc) > 0) node.best_arc = id;
    }
    for (Id id = node.first_arc; id < node.end_arc; ++id) {
      arcs_[id].kept = id == node.best_arc || ties(node.variable, node.best_arc, id);
      if (!rule_.absolute || !arcs_[id].kept) continue;
      double spread = shortfall(node.best_arc, id);
      for (const Id child : children_[id]) spread += nodes_[child].spread;
      node.spread = std::max(node.spread, spread);
    }
  }

  [[nodiscard]] double shortfall(Id best, Id other) const {
    return arcs_[best].score.minus(arcs_[other].score);
  }

  bool ties(Var variable, Id best, Id other) {
    const double gap = shortfall(best, other);
    if (gap <= rule_.absolute.value_or(0)) return true;
    if (rule_.absolute || gap > arcs_[best].rounding + arcs_[other].rounding) return false;
    // The two completions are followed until they meet, or until their rounding explains the gap.
    Comparison comparison;
    pairs_.assign(1, {variable, best, other});
    while (!pairs_.empty() && comparison.certain_tolerance() < gap) {
      const auto [at, first, second] = pairs_.back();
      pairs_.pop_back();
      const auto factors = tree_.factors(at);
      for (std::size_t place = 0; place < factors.size(); ++place) {
        comparison.add(entries_[first][place], entries_[second][place],
                       model_.factor(factors[place]).rounding);
      }
      for (std::size_t nth = 0; nth < children_[first].size(); ++nth) {
        const Node& ours = nodes_[children_[first][nth]];
        const Node& theirs = nodes_[children_[second][nth]];
        if (&ours != &theirs) pairs_.push_back({ours.variable, ours.best_arc, theirs.best_arc});
      }
    }
    return comparison.certain_tolerance() >= gap || comparison.tolerance() >= comparison.lead();
  }

  // The part that kept arcs reach, with each node's best arc first.
  DecisionGraph kept() {
    std::vector<bool> reached(nodes_.size());
    for (const Id root : roots_) reached[root] = true;
    for (const Id node : top_down_) {
      for (Id arc = nodes_[node].first_arc; reached[node] && arc < nodes_[node].end_arc; ++arc) {
        for (const Id child : children_[arc]) reached[child] = reached[child] || arcs_[arc].kept;
      }
    }
    DecisionGraph graph;
    for (auto id = top_down_.rbegin(); id != top_down_.rend(); ++id) {
      if (!reached[*id]) continue;
      Node& node = nodes_[*id];
      const auto emit = [&](Id arc) {
        graph.set(node.variable, arcs_[arc].state);
        for (const Id child : children_[arc]) graph.require(nodes_[child].emitted);
        graph.close_arc();
      };
      emit(node.best_arc);
      for (Id arc = node.first_arc; arc < node.end_arc; ++arc) {
        if (arcs_[arc].kept && arc != node.best_arc) emit(arc);
      }
      node.emitted = graph.close_node();
    }
    for (const Id root : roots_) {
      graph.require(nodes_[root].emitted);
      graph.note_spread(nodes_[root].spread);
    }
    graph.close_product();
    return graph;
  }

  const Model& model_;
  const BucketPlan& tree_;
  const Candidates& candidates_;
  TieRule rule_;
  Budget& budget_;
  Budget::Reservation memory_{budget_, 0};
  Assignment assignment_ = zeros_for(model_);
  std::vector<Id> latest_;
  std::vector<Id> roots_;
  std::vector<Id> top_down_;
  KeyIndex known_;
  std::vector<Node> nodes_;
  Lists<State> contexts_;  // by node
  std::vector<Arc> arcs_;
  Lists<double> entries_;  // by arc, one for each of the bucket's factors
  Lists<Id> children_;     // by arc
  std::vector<std::array<Id, 3>> pairs_;
};

}  // namespace summax
