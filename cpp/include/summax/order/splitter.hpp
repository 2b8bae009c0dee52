// Packs the factors and messages of one bucket into parts whose tables fit a cap.
#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "summax/model/model.hpp"

namespace summax::ordering {

struct Item {
  std::span<const Var> scope;
  std::int32_t id;
  bool is_factor;
  std::size_t part = 0;
  double entries = 0;
};
struct Part {
  std::vector<Var> scope;
  double entries = 1;
};

struct Splitter {
  // Trying only the newest parts keeps a hub's bucket linear.
  static constexpr std::size_t kOpenParts = 32;

  // Largest first, each into the part that it enlarges least. Leaves the items sorted by part.
  [[gnu::noinline]] void pack(Var variable) {
    count = 0;
    for (Item& item : items) item.entries = growth(item, {});
    std::ranges::stable_sort(items, std::greater<>(), &Item::entries);
    for (Item& item : items) {
      item.part = count;
      double least = kInfinity;
      for (std::size_t part = count - std::min(count, kOpenParts); part < count; ++part) {
        const double factor = growth(item, parts[part]);
        if (factor < least && (factor == 1 || factor * parts[part].entries <= max_table)) {
          least = factor;
          item.part = part;
        }
      }
      if (item.part == count) open(variable);
      add(item, parts[item.part]);
    }
    std::ranges::stable_sort(items, {}, &Item::part);
    for (Part& part : std::span(parts).first(count)) {
      std::ranges::sort(part.scope, {}, [&](Var other) { return position[other]; });
    }
  }

  void open(Var variable) {
    if (parts.size() == count) parts.emplace_back();
    parts[count].scope.assign(1, variable);
    parts[count++].entries = model.states(variable);
  }
  [[nodiscard]] bool lacks(const Part& part, Var variable) const {
    return model.states(variable) > 1 &&
           std::ranges::find(part.scope, variable) == part.scope.end();
  }
  [[nodiscard]] double growth(const Item& item, const Part& part) const {
    double factor = 1;
    for (const Var other : item.scope) factor *= lacks(part, other) ? model.states(other) : 1;
    return factor;
  }
  void add(const Item& item, Part& part) const {
    for (const Var other : item.scope) {
      if (!lacks(part, other)) continue;
      part.scope.push_back(other);
      part.entries *= model.states(other);
    }
  }

  const Model& model;
  std::span<const Var> position;
  double max_table;
  std::vector<Item> items{};
  std::vector<Part> parts{};
  std::size_t count = 0;
};

}  // namespace summax::ordering
