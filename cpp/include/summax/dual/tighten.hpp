// Finds the triangles and squares that tighten the dual (Sontag et al. 2008).
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "summax/base/random.hpp"
#include "summax/dual/updates.hpp"

namespace summax {

// Lists the triangles and chordless squares whose lowest variable is a given one.
class CycleFinder {
 public:
  // It passes through no variable of more than `degree` terms, since hubs lie on too many cycles.
  CycleFinder(const Dual& dual, double degree)
      : dual_(dual), terms_(dual.terms()), degree_(degree) {}

  void find(Var anchor, std::vector<Cycle>& found) {
    spokes_.clear();
    wedges_.clear();
    for_each_step(anchor, anchor, [&](Step step) { spokes_.push_back(step); });
    for (const Step& spoke : spokes_) {
      for_each_step(spoke.to, anchor, [&](Step step) {
        const auto back = std::ranges::find(spokes_, step.to, &Step::to);
        if (back == spokes_.end()) {
          wedges_.push_back({spoke, step});
        } else if (spoke.to < step.to) {
          offer({spoke, step, back->reversed()}, found);
        }
      });
    }
    for (auto out = wedges_.begin(); out != wedges_.end() && out - wedges_.begin() < kMaxWedges;
         ++out) {
      for (auto back = wedges_.begin(); back != out; ++back) {
        if ((*out)[1].to != (*back)[1].to || adjacent((*out)[0].to, (*back)[0].to)) continue;
        offer({(*out)[0], (*out)[1], (*back)[1].reversed(), (*back)[0].reversed()}, found);
      }
    }
  }

 private:
  static constexpr std::ptrdiff_t kMaxWedges = 128;

  struct Step {
    Slot slot;
    Var to;
    [[nodiscard]] Step reversed() const { return {{slot.term, 1 - slot.axis}, kNoVar}; }
  };

  void for_each_step(Var from, Var above, auto visit) const {
    if (terms_.slots(from).size() > degree_) return;
    for (const Slot slot : terms_.slots(from)) {
      const Var to = terms_.neighbour(slot);
      if (to > above) visit(Step{slot, to});
    }
  }

  [[nodiscard]] bool adjacent(Var first, Var second) const {
    return std::ranges::any_of(terms_.slots(first),
                               [&](Slot slot) { return terms_.neighbour(slot) == second; });
  }

  void offer(std::initializer_list<Step> steps, std::vector<Cycle>& found) const {
    Cycle cycle{};
    for (const Step& step : steps) {
      cycle.reversed |= step.slot.axis << cycle.length;
      cycle.edges[cycle.length++] = step.slot.term;
    }
    const auto same = [&](CycleId id) { return dual_.cycle(id).edges == cycle.edges; };
    if (std::ranges::none_of(dual_.cycles_through(cycle.edges[0]), same)) found.push_back(cycle);
  }

  const Dual& dual_;
  const Terms& terms_;
  double degree_;
  std::vector<Step> spokes_;
  std::vector<std::array<Step, 2>> wedges_;
};

// Adds the new cycles that start at `anchors`: all of them if there are at most `limit`, and
// otherwise the `limit` that promise the most. Returns how many it added.
inline std::size_t tighten(Dual& dual, std::span<const Var> anchors, std::size_t limit,
                           Budget& budget, double degree = 0) {
  constexpr std::size_t kChunk = 1024;
  const auto quota =
      static_cast<std::size_t>(std::min(1e6, 8 + 16.0 * limit / (anchors.size() + 1)));
  std::vector<std::vector<Cycle>> found((anchors.size() + kChunk - 1) / kChunk);
  checked_chunks(budget, anchors.size(), kChunk, [&](std::size_t begin, std::size_t end) {
    CycleFinder finder(dual, std::max(degree, budget[tuning::kCycleDegree]));
    std::vector<Cycle>& cycles = found[begin / kChunk];
    for (; begin < end; ++begin) {
      const std::size_t first = cycles.size();
      finder.find(anchors[begin], cycles);
      // A dense graph has too many to rank, so each call draws a different few.
      Random random(dual.cycle_count(), begin);
      for (std::size_t at = first; at < first + quota && first + quota < cycles.size(); ++at) {
        std::swap(cycles[at], cycles[at + random.below(cycles.size() - at)]);
      }
      cycles.resize(std::min(cycles.size(), first + quota));
    }
  });
  std::vector<Cycle> cycles;
  for (auto& part : found) {
    budget.require(2.0 * sizeof(Cycle) * cycles.size());
    cycles.insert(cycles.end(), part.begin(), part.end());
    part = {};
  }
  if (cycles.size() > limit) {
    std::vector<std::pair<float, std::size_t>> ranked(cycles.size());
    checked_chunks(budget, cycles.size(), 64, [&](std::size_t begin, std::size_t end) {
      Updater<Eigen::Dynamic> updater(dual);
      for (Pacer pace(&budget); begin < end; ++begin) {
        pace(dual.work_of(cycles[begin]));
        ranked[begin] = {-updater.gain(cycles[begin]), begin};
      }
    });
    std::ranges::nth_element(ranked, ranked.begin() + static_cast<std::ptrdiff_t>(limit));
    ranked.resize(limit);
    std::ranges::sort(ranked, {}, &std::pair<float, std::size_t>::second);
    for (std::size_t place = 0; place < limit; ++place)
      cycles[place] = cycles[ranked[place].second];
    cycles.resize(limit);
  }
  if (!cycles.empty()) dual.add_cycles(cycles, budget);
  return cycles.size();
}

}  // namespace summax
