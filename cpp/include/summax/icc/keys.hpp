// Numbers the states that rows take on some of their variables, so that rows can be grouped and
// matched. Two rows get one number exactly when they agree there, up to relabelling.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "summax/base/random.hpp"
#include "summax/icc/row_table.hpp"

namespace summax::icc {

// Reads the states of `part` out of rows over `whole`, in canonical labels.
class Projection {
 public:
  Projection(const Orbits& orbits, const VariableSet& whole, const VariableSet& part)
      : orbits_(&orbits), positions_(part.words()), masks_(part.words()), key_(part.words()) {
    for (std::size_t word = 0; word < part.words(); ++word) {
      positions_[word] = whole.position(part.parts()[word].word);
      masks_[word] = part.parts()[word].mask;
    }
    form_ = {orbits.group().data(), false};
  }

  // The key lasts until the next call.
  const Word* operator()(const Word* row) {
    const std::size_t width = key_.size();
    Word* key = key_.data();
    for (std::size_t word = 0; word < width; ++word) {
      key[word] = row[positions_[word]] & masks_[word];
    }
    if (orbits_->group().size() > 1) {
      form_ = orbits_->canonical(key, masks_);
      const Relabelling relabel = *form_.relabelling;
      for (std::size_t word = 0; word < width; ++word)
        key[word] = relabel(key[word]) & masks_[word];
    }
    return key;
  }
  // How the last key was relabelled.
  [[nodiscard]] const Orbits::Form& form() const { return form_; }

 private:
  const Orbits* orbits_;
  std::vector<std::uint32_t> positions_;
  std::vector<Word> masks_;
  std::vector<Word> key_;
  Orbits::Form form_{};
};

// A hash set of keys of one width, numbered in order of arrival.
class KeyNumbers {
 public:
  KeyNumbers(Budget& budget, std::size_t width, std::size_t expected)
      : width_(width), keys_(budget), slots_(budget), pace_(&budget) {
    rehash(std::bit_ceil(2 * expected + 2));
  }

  [[nodiscard]] Row size() const { return count_; }
  [[nodiscard]] const Word* key(Row number) const { return keys_.data() + number * width_; }

  // kNoRow if `wanted` is absent.
  Row find(const Word* wanted) { return slot_of(wanted); }

  Row insert(const Word* wanted) {
    Row& slot = slot_of(wanted);
    if (slot != kNoRow) return slot;
    require_row_number(count_ + 1);
    std::copy_n(wanted, width_, keys_.data() + count_ * width_);
    slot = count_++;
    if (count_ == slots_.size() / 2) rehash(2 * slots_.size());
    return count_ - 1;
  }

 private:
  Row& slot_of(const Word* wanted) {
    pace_();
    Word hash = 0;
    for (std::size_t word = 0; word < width_; ++word) {
      hash = (std::rotl(hash, 29) ^ wanted[word]) * 0x9e3779b97f4a7c15ULL;
    }
    for (hash = scramble(hash);; ++hash) {
      Row& slot = slots_[hash & (slots_.size() - 1)];
      if (slot == kNoRow) return slot;
      const Word* held = key(slot);
      std::size_t word = 0;
      while (word < width_ && held[word] == wanted[word]) ++word;
      if (word == width_) return slot;
    }
  }

  void rehash(std::size_t slots) {
    keys_.resize(slots / 2 * width_);
    slots_.assign(slots, kNoRow);
    for (Row number = 0; number < count_; ++number) slot_of(key(number)) = number;
  }

  std::size_t width_;
  Row count_ = 0;
  Metered<Word> keys_;
  Metered<Row> slots_;  // under half full
  Pacer pace_;
};

}  // namespace summax::icc
