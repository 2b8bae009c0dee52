// Numbers the states that rows take on some of their variables, so that rows can be grouped and
// matched. Two rows get one number exactly when they agree there, up to relabelling.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "summax/base/key_index.hpp"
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
      : width_(width),
        memory_(budget, kIndexBytes * (expected + 1.0)),
        index_(expected),
        keys_(budget),
        pace_(&budget) {
    keys_.reserve(expected * width);
    memory_.grow(index_.bytes() - kIndexBytes * (expected + 1.0));
  }

  [[nodiscard]] Row size() const { return index_.size(); }
  [[nodiscard]] const Word* key(Row number) const { return keys_.data() + number * width_; }

  // kNoRow if `wanted` is absent.
  Row find(const Word* wanted) { return index_.find(hash(wanted), Same{*this, wanted}); }

  Row insert(const Word* wanted) {
    const Row count = size();
    if (index_.is_full()) {
      require_row_number(std::size_t{4} * count);
      memory_.grow(index_.bytes());
    }
    const Row number = index_.insert(hash(wanted), Same{*this, wanted});
    for (std::size_t word = 0; number == count && word < width_; ++word)
      keys_.push_back(wanted[word]);
    return number;
  }

 private:
  static constexpr double kIndexBytes = 64;  // at most, for each key

  // Keys of one word have distinct hashes.
  struct Same {
    const KeyNumbers& numbers;
    const Word* wanted;
    bool operator()(Row number) const {
      return numbers.width_ == 1 ||
             std::equal(wanted, wanted + numbers.width_, numbers.key(number), std::equal_to{});
    }
  };
  Word hash(const Word* wanted) {
    pace_();
    Word hash = 0;
    for (std::size_t word = 0; word < width_; ++word)
      hash = (std::rotl(hash, 29) ^ wanted[word]) * 0x9e3779b97f4a7c15ULL;
    return hash;
  }

  std::size_t width_;
  Budget::Reservation memory_;
  KeyIndex index_;
  Metered<Word> keys_;
  Pacer pace_;
};

}  // namespace summax::icc
