// Numbers 64-bit keys in the order in which they are first seen.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include "summax/base/buffer.hpp"

namespace summax {

class KeyIndex {
  struct Always {
    bool operator()(std::int32_t) const { return true; }
  };

 public:
  explicit KeyIndex(std::size_t expected = 8) { reset(expected); }

  void reset(std::size_t expected) {
    cells_.assign(std::bit_ceil(2 * expected + 2), {0, kEmpty});
    shift_ = 64 - std::countr_zero(cells_.size());
    size_ = 0;
  }
  [[nodiscard]] std::int32_t size() const { return size_; }
  // True if the next insertion doubles its bytes.
  [[nodiscard]] bool is_full() const {
    return 2 * static_cast<std::size_t>(size_) >= cells_.size();
  }
  void prefetch(std::uint64_t key) const { __builtin_prefetch(&cells_[home(key)]); }

  [[nodiscard]] double bytes() const { return static_cast<double>(sizeof(Cell) * cells_.size()); }

  // The key's number, or -1. Where keys are only hashes, `same(number)` tells whether an earlier
  // holder of the key is really the same thing.
  template <class Same = Always>
  [[nodiscard]] std::int32_t find(std::uint64_t key, Same same = {}) const {
    return cells_[place_of(key, same)].number;
  }
  // Its number is size() - 1 if it is new.
  template <class Same = Always>
  std::int32_t insert(std::uint64_t key, Same same = {}) {
    if (is_full()) grow();
    Cell& cell = cells_[place_of(key, same)];
    if (cell.number == kEmpty) cell = {key, size_++};
    return cell.number;
  }

 private:
  static constexpr std::int32_t kEmpty = -1;
  struct Cell {
    std::uint64_t key;
    std::int32_t number;
  };

  [[nodiscard]] std::size_t home(std::uint64_t key) const {
    return ((key ^ (key >> 32)) * 0x9e3779b97f4a7c15ULL) >> shift_;
  }
  template <class Same>
  [[nodiscard]] std::size_t place_of(std::uint64_t key, Same same) const {
    std::size_t place = home(key);
    while (cells_[place].number != kEmpty &&
           !(cells_[place].key == key && same(cells_[place].number)))
      place = (place + 1) & (cells_.size() - 1);
    return place;
  }
  void grow() {
    const Buffer<Cell> old = std::exchange(cells_, Buffer<Cell>(2 * cells_.size(), {0, kEmpty}));
    --shift_;
    for (const Cell& cell : old) {
      if (cell.number != kEmpty)
        cells_[place_of(cell.key, [](std::int32_t) { return false; })] = cell;
    }
  }

  Buffer<Cell> cells_;
  int shift_ = 0;
  std::int32_t size_ = 0;
};

}  // namespace summax
