// Loops over lists, sorted lists, and many short lists in two flat arrays.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <span>

#include "summax/base/buffer.hpp"

namespace summax {

void sort_distinct(auto& items) {
  std::ranges::sort(items);
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

// The members of `list_of(item)` for all the items, each once and in rising order.
std::vector<std::int32_t> union_over(const auto& items, auto list_of) {
  std::vector<std::int32_t> all;
  for (const auto item : items) std::ranges::copy(list_of(item), std::back_inserter(all));
  sort_distinct(all);
  return all;
}

auto list_over(const auto& items, auto make) {
  std::vector<decltype(make(*items.begin()))> made;
  made.reserve(items.size());
  std::ranges::transform(items, std::back_inserter(made), make);
  return made;
}

auto sum_over(const auto& items, auto term) {
  decltype(term(*items.begin())) total = 0;
  for (const auto& item : items) total += term(item);
  return total;
}

inline std::vector<std::int32_t> numbers_below(std::size_t count) {
  std::vector<std::int32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

// Where `item` is in a rising list, or else where it would go.
inline std::int32_t place_in(std::span<const std::int32_t> sorted, std::int32_t item) {
  return static_cast<std::int32_t>(std::ranges::lower_bound(sorted, item) - sorted.begin());
}

template <class T>
class Lists {
 public:
  // Calls `visit(emit)` twice, to count and then to fill; `emit(list, item)` appends to a list.
  static Lists grouped(std::size_t count, auto visit) {
    Lists lists;
    lists.starts_ = Buffer<std::uint32_t>(count + 2, 0);
    visit([&](std::size_t list, const T&) { ++lists.starts_[list + 2]; });
    std::partial_sum(lists.starts_.begin(), lists.starts_.end(), lists.starts_.begin());
    lists.items_.resize(lists.starts_.back());
    visit([&](std::size_t list, const T& item) { lists.items_[lists.starts_[list + 1]++] = item; });
    lists.starts_.pop_back();
    return lists;
  }

  // Items join an open list, which close() makes the last one.
  void push(const T& item) { items_.push_back(item); }
  void close() { starts_.push_back(static_cast<std::uint32_t>(items_.size())); }
  void append(const auto& list) {
    items_.insert(items_.end(), list.begin(), list.end());
    close();
  }

  Lists sorted() && {
    for (std::size_t list = 0; list < size(); ++list) std::ranges::sort((*this)[list]);
    return std::move(*this);
  }

  [[nodiscard]] std::size_t size() const { return starts_.size() - 1; }
  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] std::size_t start(std::size_t list) const { return starts_[list]; }
  [[nodiscard]] std::span<const T> items() const { return items_; }
  [[nodiscard]] std::span<T> items() { return items_; }
  std::span<const T> operator[](std::size_t list) const {
    return {items_.data() + starts_[list], items_.data() + starts_[list + 1]};
  }
  std::span<T> operator[](std::size_t list) {
    return {items_.data() + starts_[list], items_.data() + starts_[list + 1]};
  }
  [[nodiscard]] std::size_t bytes() const {
    return items_.size() * sizeof(T) + starts_.size() * sizeof(std::uint32_t);
  }

  // Shows each array to `visit`, so that a binding can copy the object between processes.
  void visit_arrays(auto&& visit) {
    visit(starts_);
    visit(items_);
  }

 private:
  Buffer<std::uint32_t> starts_{0};
  Buffer<T> items_;
};

}  // namespace summax
