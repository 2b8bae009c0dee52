// An order of the variables of a pairwise graph, cut into tiles that threads can sweep together.
// An edge stays within a tile or leads to a later wave, so a wave's tiles never touch. The order
// depends on the graph alone; on a grid it is as good as row by row.
#pragma once

#include <algorithm>
#include <vector>

#include "summax/base/parallel.hpp"
#include "summax/messages/message_graph.hpp"
#include "summax/messages/traversal.hpp"

namespace summax::image {

class Tiles {
 public:
  explicit Tiles(const messages::MessageGraph& graph) {
    const std::vector<Place> places = places_of(graph);
    const auto sort_by = [&](auto key) {
      std::int32_t keys = 0;
      for (const Var variable : order) keys = std::max(keys, key(places[variable]) + 1);
      const auto sorted = Lists<Var>::grouped(keys, [&](auto emit) {
        for (const Var variable : order) emit(key(places[variable]), variable);
      });
      std::ranges::copy(sorted.items(), order.begin());
    };
    const auto wave = [](Place place) { return place.row / kSide + place.column / kSide; };
    for (Var variable = 0; variable < graph.model.variable_count(); ++variable) {
      if (graph.model.states(variable) > 1) order.push_back(variable);
    }
    // Along a tile's diagonals, no variable waits for the one before it.
    sort_by([](Place place) { return place.row % kSide + place.column % kSide; });
    sort_by([](Place place) { return place.row / kSide; });
    sort_by(wave);
    for (Var at = 0; at < std::ssize(order); ++at) {
      const Place here = places[order[at]];
      const Place last = places[order[std::max(at - 1, 0)]];
      const bool new_wave = at == 0 || wave(here) != wave(last);
      if (new_wave) waves_.push_back(starts_.size());
      if (new_wave || here.row / kSide != last.row / kSide) starts_.push_back(at);
    }
    waves_.push_back(starts_.size());
    starts_.push_back(static_cast<Var>(order.size()));
  }

  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }

  // Runs `task(tile, begin, end)` wave by wave, over positions in `order`.
  void sweep(bool forward, Budget& budget, auto task) const {
    for (std::size_t step = 0; step + 1 < waves_.size(); ++step) {
      const std::size_t wave = forward ? step : waves_.size() - 2 - step;
      const std::size_t first = waves_[wave];
      const std::size_t count = waves_[wave + 1] - first;
      const bool small = starts_[first + count] - starts_[first] < kSide * kSide;
      parallel_chunks(budget, count, small ? count : 1, [&](std::size_t begin, std::size_t end) {
        for (std::size_t tile = first + begin; tile < first + end; ++tile) {
          task(tile, starts_[tile], starts_[tile + 1]);
        }
      });
    }
  }

  std::vector<Var> order;  // without the one-state variables

 private:
  static constexpr std::int32_t kSide = 32;

  // Every edge raises one of the two and lowers neither.
  struct Place {
    std::int32_t row = -1;
    std::int32_t column = 0;
  };

  // An edge between consecutive variables runs along a row. Where few do, the numbering says
  // nothing, and rows are the layers of a breadth-first walk.
  static std::vector<Place> places_of(const messages::MessageGraph& graph) {
    const Var count = graph.model.variable_count();
    const Var consecutive = graph.count_edges([](Var distance) { return distance == 1; });
    const std::vector<Var> turns = consecutive >= graph.link_count() / 16
                                       ? numbers_below(count)
                                       : messages::Traversal(graph).variables;
    std::vector<Place> places(count);
    for (const Var variable : turns) {
      Place place{0, 0};
      for (const messages::SlotId slot : graph.slots_of[variable]) {
        const Var other = graph.slots[slot ^ 1].variable;
        if (places[other].row < 0) continue;
        const int along = other + 1 == variable ? 1 : 0;
        place = {std::max(place.row, places[other].row + 1 - along),
                 std::max(place.column, places[other].column + along)};
      }
      places[variable] = place;
    }
    return places;
  }

  std::vector<std::size_t> waves_;  // where each starts among the tiles
  std::vector<Var> starts_;         // where each tile starts in `order`
};

}  // namespace summax::image
