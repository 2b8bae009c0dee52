// Merges two labellings of an MRF into one that costs no more than either.
#pragma once

#include <vector>

#include "summax/image/integer_mrf.hpp"

namespace summax::image {

class Fusion {
 public:
  explicit Fusion(const IntegerMrf& mrf) : mrf_(mrf), seen_(mrf.size()) {}

  // Gives `best` each connected patch in which `other` differs and costs no more.
  // `starts` holds every node at which they differ. They end up equal.
  void fuse(Labelling& best, Labelling& other, const auto& starts) {
    for (const Node start : starts) {
      if (best[start] == other[start]) continue;
      const Energy gain = explore_patch(start, best, other);

      for (const Node node : patch_) {
        best[node] = other[node] = gain >= 0 ? other[node] : best[node];
        seen_[node] = 0;
      }
    }
  }

 private:
  Energy explore_patch(Node start, const Labelling& best, const Labelling& other) {
    patch_.clear();
    Energy twice_gain = 0;  // an edge within the patch is met from both ends
    breadth_first(start, patch_, unless_seen(seen_), [&](Node node, auto reach) {
      twice_gain += 2 * Energy{mrf_.unary(node, best[node]) - mrf_.unary(node, other[node])};
      const auto cross = [&](kernels::TruncatedLinear cost, Node neighbour) {
        const bool inside = best[neighbour] != other[neighbour];
        const Energy gain = cost(best[node], best[neighbour]) - cost(other[node], other[neighbour]);
        twice_gain += inside ? gain : 2 * gain;
        if (inside) reach(neighbour);
      };
      for (const auto id : mrf_.earlier_edges(node))
        cross(mrf_.edges[id].cost, mrf_.edges[id].earlier);
      for (const auto id : mrf_.later_edges(node)) cross(mrf_.edges[id].cost, mrf_.edges[id].later);
    });
    return twice_gain / 2;
  }

  const IntegerMrf& mrf_;
  std::vector<std::uint8_t> seen_;
  std::vector<Node> patch_;
};

}  // namespace summax::image
