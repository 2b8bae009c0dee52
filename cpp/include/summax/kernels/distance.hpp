// Min-sum messages in O(K) across an edge that costs min(cap, slope x |a - b|), eight labels at a
// time. Costs are whole numbers, so nothing is rounded. Potts is the case slope = cap.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>

#include "summax/kernels/pack.hpp"

namespace summax::kernels {

using Cost = std::int32_t;
using Costs = Eigen::Array<Cost, kLanes, 1>;

// No sum that a message needs overflows if the caps at a variable add up to at most kMostCaps,
// and no label costs more than kMostCost.
inline constexpr Cost kMostCaps = Cost{1} << 26;
inline constexpr Cost kMostCost = Cost{1} << 29;

struct TruncatedLinear {
  Cost slope;  // at most the cap
  Cost cap;

  [[nodiscard]] Cost operator()(int first, int second) const {
    return static_cast<Cost>(
        std::min<std::int64_t>(cap, std::int64_t{slope} * std::abs(first - second)));
  }
};

template <int... kFrom>
inline Costs permuted(const Costs& costs) {
  detail::Bits lanes;
  std::memcpy(&lanes, costs.data(), sizeof(lanes));
  const detail::Bits moved{lanes[kFrom]...};
  Costs result;
  std::memcpy(result.data(), &moved, sizeof(moved));
  return result;
}

inline Costs halved(Costs costs) {
  detail::Bits lanes;
  std::memcpy(&lanes, costs.data(), sizeof(lanes));
  lanes >>= 1;
  std::memcpy(costs.data(), &lanes, sizeof(lanes));
  return costs;
}

template <Cost... kValues>
inline Costs constants() {
  static constexpr std::array<Cost, kLanes> kArray{kValues...};
  return Costs::Map(kArray.data());
}

// A variable's labels fill `kPacks` packs, or if that is 0 a number known only at run time.
template <int kPacks>
class LabelKernel {
 public:
  explicit LabelKernel(int packs) : packs_(packs) {}
  [[nodiscard]] int packs() const { return kPacks > 0 ? kPacks : packs_; }

  // The least cost, in every lane.
  [[nodiscard]] Costs least(const Costs* costs) const {
    Costs low = costs[0];
    for (int pack = 1; pack < packs(); ++pack) low = low.min(costs[pack]);
    return spread_least(low);
  }

  // The first label of least cost.
  [[nodiscard]] int best_label(const Costs* costs) const {
    const Costs low = least(costs);
    Costs first = Costs::Constant(kMostCost);
    for (int pack = 0; pack < packs(); ++pack) {
      first = first.min((costs[pack] - low).min(1) * (1 << 20) + labels(pack));
    }
    return spread_least(first)[0];
  }

  // Adds the edge's costs given `label` at its other end.
  void add_edge(Costs* costs, TruncatedLinear edge, int label) const {
    // Farther labels cost the cap too, and their distance times the slope could overflow.
    const Cost reach = kPacks == 0 ? edge.cap / std::max(edge.slope, 1) + 1 : kLanes * kPacks;
    for (int pack = 0; pack < packs(); ++pack) {
      costs[pack] += ((labels(pack) - label).abs().min(reach) * edge.slope).min(edge.cap);
    }
  }

  // Turns the sender's costs into the message, less its least entry, which it returns.
  Cost send(Costs* costs, TruncatedLinear edge) const {
    const Costs low = least(costs);
    for (int pack = 0; pack < packs(); ++pack) costs[pack] = (costs[pack] - low).min(edge.cap);
    if (edge.slope < edge.cap) lower_envelope(costs, Costs::Constant(edge.slope));
    return low[0];
  }

 private:
  static Costs labels(int pack) { return constants<0, 1, 2, 3, 4, 5, 6, 7>() + pack * kLanes; }
  static Costs spread_least(Costs low) {
    low = low.min(permuted<4, 5, 6, 7, 0, 1, 2, 3>(low));
    low = low.min(permuted<2, 3, 0, 1, 6, 7, 4, 5>(low));
    return low.min(permuted<1, 0, 3, 2, 5, 4, 7, 6>(low));
  }

  // The distance transform. Blocks of 1, 2 and 4 labels merge in pairs, each learning from the
  // nearest label of the other; then the packs pass theirs up and down.
  void lower_envelope(Costs* costs, const Costs& slope) const {
    const Costs in_four = slope * constants<2, 1, 1, 2, 2, 1, 1, 2>();
    const Costs in_eight = slope * constants<4, 3, 2, 1, 1, 2, 3, 4>();
    const Costs rising = slope * constants<1, 2, 3, 4, 5, 6, 7, 8>();
    const Costs falling = slope * constants<8, 7, 6, 5, 4, 3, 2, 1>();
    for (int pack = 0; pack < packs(); ++pack) {
      Costs own = costs[pack];
      own = own.min(permuted<1, 0, 3, 2, 5, 4, 7, 6>(own) + slope);
      own = own.min(permuted<2, 2, 1, 1, 6, 6, 5, 5>(own) + in_four);
      own = own.min(permuted<4, 4, 4, 4, 3, 3, 3, 3>(own) + in_eight);
      if (pack > 0) own = own.min(permuted<7, 7, 7, 7, 7, 7, 7, 7>(costs[pack - 1]) + rising);
      costs[pack] = own;
    }
    for (int pack = packs() - 1; pack-- > 0;) {
      costs[pack] = costs[pack].min(permuted<0, 0, 0, 0, 0, 0, 0, 0>(costs[pack + 1]) + falling);
    }
  }

  int packs_;
};

}  // namespace summax::kernels
