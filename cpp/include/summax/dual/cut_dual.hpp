// The dual of the cycle relaxation of a binary pairwise model, with one multiplier for each
// frustrated cycle found so far. Any multipliers that are not negative give a valid bound.
// They follow the proximal point method, which unlike plain coordinate descent cannot stall short
// of the optimum, and which keeps a fractional cut in which to look for more cycles.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "summax/base/key_index.hpp"
#include "summax/base/random.hpp"
#include "summax/dual/frustrated_cycles.hpp"

namespace summax {

class CutDual {
 public:
  CutDual(const Terms& terms, Budget& budget)
      : graph_(terms, kDeepest * typical_loss(terms.model())),
        budget_(budget),
        stiffness_(kStiffness * typical_loss(terms.model())),
        cut_(graph_.edge_count(), 0.5),
        unclipped_(graph_.edge_count()) {
    for (std::size_t id = 0; id < cut_.size(); ++id) {
      unclipped_[id] = cut_[id] + graph_.edge(id).weight / stiffness_;
    }
    recentre();
    round();
  }

  [[nodiscard]] const CutGraph& graph() const { return graph_; }
  [[nodiscard]] double bound() const { return bound_; }
  // An assignment that goes against this amount's sign (positive for cut) loses it from bound().
  [[nodiscard]] double reduced_weight(CutGraph::EdgeId id) const { return reduced_[id]; }
  [[nodiscard]] double fraction_cut(CutGraph::EdgeId id) const { return cut_[id]; }
  [[nodiscard]] Assignment rounded() const { return {sides_.begin(), sides_.end() - 1}; }
  // True once a search of the whole graph finds little, and the bound has all but stopped.
  [[nodiscard]] bool converged() const { return idle_rounds_ >= 8; }

  // One round of finding cycles and descending. Returns roughly the nanoseconds that it is worth.
  double advance() {
    const FrustratedCycles found = frustrated_cycles(graph_, cut_, sides_, most_nodes_, budget_);
    const std::size_t added = renew(found.cycles);
    const double descent =
        5.0 * kSteps * kSweeps * static_cast<double>(cycles_.items().size() + cut_.size());
    // Longer cycles are worth their search only once the short ones run out.
    if (added * 30 <= cycles_.size()) {
      most_nodes_ = std::min(2 * most_nodes_, 2 * sides_.size());
    }
    for (int step = 0; step < kSteps; ++step) {
      for (int sweep = 0; sweep < kSweeps; ++sweep) descend();
      recentre();
    }
    const double before = bound_;
    evaluate();
    const bool idle = most_nodes_ >= sides_.size() && before - bound_ < 1e-6 * stiffness_;
    idle_rounds_ = idle ? idle_rounds_ + 1 : 0;
    round();
    return 60 * found.work + descent;
  }

 private:
  static constexpr double kDeepest = 1e3;
  static constexpr double kStiffness = 0.35;
  static constexpr double kRelaxation = 1.5;
  static constexpr double kIdle = 0.1;
  static constexpr int kSteps = 15;
  static constexpr int kSweeps = 2;
  static constexpr double kBytesPerEdge = 400;

  static double clipped(double value) { return std::min(std::max(value, 0.0), 1.0); }
  static double sign(SignedEdge claim) { return claim % 2 != 0 ? 1 : -1; }

  // Drops the idle cycles and takes in those that are new.
  std::size_t renew(const Lists<SignedEdge>& found) {
    Lists<SignedEdge> cycles;
    std::vector<double> multipliers;
    KeyIndex known(cycles_.size() + found.size());
    const auto keep = [&](std::span<const SignedEdge> claims, double multiplier) {
      std::uint64_t hash = 0;
      for (const SignedEdge claim : claims) hash = scramble(hash + claim + 1);
      const bool fresh = known.size() == known.insert(hash, [&](std::int32_t other) {
        return std::ranges::equal(cycles[other], claims);
      });
      if (!fresh) return;
      cycles.append(claims);
      multipliers.push_back(multiplier);
    };
    for (std::size_t id = 0; id < cycles_.size(); ++id) {
      if (multipliers_[id] > 0 || frustration(cycles_[id]) > -kIdle)
        keep(cycles_[id], multipliers_[id]);
    }
    const std::size_t kept = cycles.size();
    for (std::size_t id = 0; id < found.size(); ++id) keep(found[id], 0);
    cycles_ = std::move(cycles);
    multipliers_ = std::move(multipliers);
    return cycles_.size() - kept;
  }

  // How far the edge's cut is from what the claim says, before clipping to [0, 1].
  [[nodiscard]] double doubt(SignedEdge claim) const {
    return (claim & 1) - sign(claim) * unclipped_[claim >> 1];
  }
  [[nodiscard]] double frustration(std::span<const SignedEdge> claims) const {
    double total = 1;
    for (const SignedEdge claim : claims) total -= clipped(doubt(claim));
    return total;
  }

  void descend() {
    budget_.check();
    for (std::size_t id = 0; id < cycles_.size(); ++id) {
      const auto claims = cycles_[id];
      const double excess = frustration(claims);
      if (excess == 0 || (excess < 0 && multipliers_[id] == 0)) continue;
      // Only the edges that such a step can bring between 0 and 1 resist it.
      const double low = std::min(-excess, 0.0);
      const double high = 1 + std::max(-excess, 0.0);
      int resisting = 0;
      for (const SignedEdge claim : claims) {
        resisting += static_cast<int>(doubt(claim) > low) & static_cast<int>(doubt(claim) < high);
      }
      const double step =
          std::max(excess * (resisting > 1 ? kRelaxation / resisting : 1), -multipliers_[id]);
      multipliers_[id] += step;
      for (const SignedEdge claim : claims) unclipped_[claim >> 1] -= sign(claim) * step;
    }
  }

  void recentre() {
    for (std::size_t id = 0; id < cut_.size(); ++id) {
      const double cut = clipped(unclipped_[id]);
      unclipped_[id] += cut - std::exchange(cut_[id], cut);
    }
  }

  // Works the bound out afresh from the multipliers, and keeps it if it is the best yet.
  void evaluate() {
    std::vector<double> reduced(cut_.size());
    for (std::size_t id = 0; id < cut_.size(); ++id) reduced[id] = graph_.edge(id).weight;
    AccurateSum bound = graph_.constant();
    double rounded = 0;  // the sizes of the sums that were rounded
    for (std::size_t id = 0; id < cycles_.size(); ++id) {
      const double multiplier = stiffness_ * multipliers_[id];
      assert(multiplier >= 0);
      bound += -multiplier;
      for (const SignedEdge claim : cycles_[id]) {
        rounded += std::abs(reduced[claim / 2] -= sign(claim) * multiplier);
        if (claim % 2 != 0) bound += multiplier;
      }
    }
    for (std::size_t id = 0; id < cut_.size(); ++id) {
      bound += std::max(reduced[id], 0.0);
      rounded += 8 * std::abs(graph_.edge(id).weight);
    }
    bound += kEpsilon * rounded;
    if (bound.value() >= bound_) return;
    bound_ = bound.value();
    reduced_ = std::move(reduced);
  }

  // Follows the most confident edges that span the graph.
  void round() {
    std::vector<std::pair<float, CutGraph::EdgeId>> ranked(cut_.size());
    for (std::size_t id = 0; id < cut_.size(); ++id)
      ranked[id] = {-std::abs(unclipped_[id] - 0.5), id};
    budget_.check();
    std::ranges::sort(ranked);
    budget_.check();
    ParityUnionFind sides(graph_.ground() + 1);
    for (const auto& [confidence, id] : ranked) {
      sides.relate(graph_.edge(id).from, graph_.edge(id).to, unclipped_[id] > 0.5);
    }
    sides_.resize(graph_.ground() + 1);
    for (Var node = 0; node <= graph_.ground(); ++node) sides_[node] = sides.side(node);
  }

  CutGraph graph_;
  Budget& budget_;
  Budget::Reservation memory_{budget_, kBytesPerEdge * graph_.edge_count()};
  double stiffness_;
  std::vector<double> cut_;        // the proximal centre
  std::vector<double> unclipped_;  // the centre, plus the reduced weight over the stiffness
  Assignment sides_;
  Lists<SignedEdge> cycles_;
  std::vector<double> multipliers_;  // over the stiffness
  std::size_t most_nodes_ = 32;
  int idle_rounds_ = 0;
  double bound_ = kInfinity;
  std::vector<double> reduced_;
};

}  // namespace summax
