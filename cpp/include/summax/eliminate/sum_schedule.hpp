// When each message of an exact sum is made and dropped, and so its peak memory, known in advance.
// The backward pass needs the forward messages. Where they do not all fit, it keeps checkpoints and
// makes the others again, which at most doubles the forward work.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "summax/base/breadth_first.hpp"
#include "summax/order/bucket_plan.hpp"

namespace summax::eliminate {

// A bucket with more projections than this stores its belief, instead of forming it for each.
inline constexpr std::size_t kMaxDirectProjections = 3;

class SumSchedule {
 public:
  // `visited` flags the buckets of the backward pass, and holds the ancestors of each.
  SumSchedule(const Model& model, const BucketPlan& tree, std::vector<std::uint8_t> visited,
              bool factor_beliefs)
      : model_(model), tree_(tree), visited_(std::move(visited)), factor_beliefs_(factor_beliefs) {
    choose_checkpoints(0);
  }

  // Keeps as many messages as `max_entries` allows, or else the fewest. Returns the peak.
  double fit(double max_entries) {
    const EliminationCost& cost = tree_.cost();
    const double generous = 2 * (cost.stored + cost.largest);
    if (generous <= std::min(max_entries, kSmall)) return generous;
    double best_segment = 0;
    double least = peak();
    double segment = cost.stored;
    while (least > max_entries && segment > cost.largest / 3) {
      segment /= 1.5;
      choose_checkpoints(segment);
      if (const double entries = peak(); entries < least) {
        least = entries;
        best_segment = segment;
      }
    }
    choose_checkpoints(best_segment);
    return least;
  }

  [[nodiscard]] bool visited(Var variable) const { return visited_[variable] != 0; }

  void forward(auto send, auto drop) const {
    for (const Var variable : tree_.order()) {
      send(variable);
      tree_.for_each_child(variable, [&](Var child) {
        if (kept_[child] == 0) drop(child);
      });
    }
  }

  // `distribute` consumes a bucket's table, and its children's unless they are visited.
  void backward(auto resend, auto distribute) const {
    std::vector<std::uint8_t> held = kept_;
    std::vector<Var> missing;
    for (const Var variable : tree_.order() | std::views::reverse) {
      if (!visited(variable)) continue;
      missing.clear();
      held[variable] = 0;
      breadth_first(variable, missing, unless_seen(held),
                    [&](Var from, auto reach) { tree_.for_each_child(from, reach); });
      for (; missing.size() > 1; missing.pop_back()) resend(missing.back());
      distribute(variable);
    }
  }

 private:
  static constexpr double kSmall = 1 << 22;

  [[nodiscard]] double entries(Var variable) const {
    return static_cast<double>(model_.table_size(tree_.separator(variable)));
  }

  // Cuts the tree into segments whose dropped messages hold at most `segment` entries.
  void choose_checkpoints(double segment) {
    kept_.assign(visited_.size(), 0);
    std::vector<double> dropped(segment > 0 ? visited_.size() : 0, 0);
    for (const Var variable : tree_.order()) {
      const Var parent = tree_.parent(variable);
      if (parent == kNoVar || !visited(parent)) continue;
      if (segment > 0 && visited(variable) &&
          dropped[parent] + dropped[variable] + entries(variable) <= segment) {
        dropped[parent] += dropped[variable] + entries(variable);
      } else {
        kept_[variable] = 1;
      }
    }
  }

  [[nodiscard]] double peak() const {
    double live = 0;
    double most = 0;
    const auto make = [&](Var variable) { most = std::max(most, live += entries(variable)); };
    const auto drop = [&](Var variable) { live -= entries(variable); };
    forward(make, drop);
    backward(make, [&](Var variable) {
      double beliefs = 0;
      std::size_t projections = factor_beliefs_ ? tree_.factors(variable).size() : 0;
      tree_.for_each_child(variable, [&](Var child) {
        beliefs += visited(child) ? entries(child) : 0;
        projections += visited(child) ? 1 : 0;
      });
      if (projections > kMaxDirectProjections) {
        beliefs += entries(variable) * model_.states(variable);
      }
      most = std::max(most, live + beliefs);
      drop(variable);
      tree_.for_each_child(variable, [&](Var child) {
        if (!visited(child)) drop(child);
      });
    });
    return most;
  }

  const Model& model_;
  const BucketPlan& tree_;
  std::vector<std::uint8_t> visited_;
  std::vector<std::uint8_t> kept_;  // past the forward step of the parent
  bool factor_beliefs_;
};

}  // namespace summax::eliminate
