// Numbers 64-bit keys in the order in which they are first seen.
#pragma once

#include <bit>
#include <cstdint>
#include <utility>

#include "summax/base/buffer.hpp"

namespace summax {

class KeyIndex {
 public:
  explicit KeyIndex(std::size_t expected = 8) { reset(expected); }

  void reset(std::size_t expected) {
    cells_.assign(std::bit_ceil(2 * expected + 2), {0, kEmpty});
    shift_ = 64 - std::countr_zero(cells_.size());
    size_ = 0;
  }
  [[nodiscard]] std::int32_t size() const { return size_; }
  void prefetch(std::uint64_t key) const { __builtin_prefetch(&cells_[home(key)]); }

  // The key's number, which is size() - 1 if it is new. Where keys are only hashes, `same(number)`
  // tells whether an earlier holder of the key is really the same thing.
  std::int32_t insert(std::uint64_t key, auto same) {
    if (2 * static_cast<std::size_t>(size_) >= cells_.size()) grow();
    std::size_t place = home(key);
    for (; cells_[place].number != kEmpty; place = (place + 1) & (cells_.size() - 1)) {
      if (cells_[place].key == key && same(cells_[place].number)) return cells_[place].number;
    }
    cells_[place] = {key, size_};
    return size_++;
  }
  std::int32_t insert(std::uint64_t key) {
    return insert(key, [](std::int32_t) { return true; });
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
  void grow() {
    const Buffer<Cell> old = std::exchange(cells_, Buffer<Cell>(2 * cells_.size(), {0, kEmpty}));
    --shift_;
    for (const Cell& cell : old) {
      if (cell.number == kEmpty) continue;
      std::size_t place = home(cell.key);
      while (cells_[place].number != kEmpty) place = (place + 1) & (cells_.size() - 1);
      cells_[place] = cell;
    }
  }

  Buffer<Cell> cells_;
  int shift_ = 0;
  std::int32_t size_ = 0;
};

}  // namespace summax
