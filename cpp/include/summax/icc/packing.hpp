// Where each variable's state lies in a packed row, and sets of variables as masks over those bits.
// A variable has the same bits of the same word in every table, and a table stores just the words
// that it touches. So projecting a row is an AND and joining two is an OR, with no shifting.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <span>
#include <vector>

#include "summax/base/breadth_first.hpp"
#include "summax/base/lists.hpp"
#include "summax/model/model.hpp"

namespace summax::icc {

using Word = std::uint64_t;
inline constexpr int kWordBits = 64;

struct Field {
  std::int32_t word = -1;
  int shift = 0;
  Word mask = 0;

  [[nodiscard]] State read(Word bits) const { return static_cast<State>((bits & mask) >> shift); }
};

class VariableSet {
 public:
  struct Part {
    std::int32_t word;
    Word mask;
    bool operator==(const Part&) const = default;
  };

  VariableSet() = default;
  // The union of `parts`, which may come in any order.
  explicit VariableSet(std::vector<Part> parts) : parts_(std::move(parts)) {
    std::ranges::sort(parts_, {}, &Part::word);
    std::size_t count = 0;
    for (const Part part : parts_) {
      if (count > 0 && parts_[count - 1].word == part.word) {
        parts_[count - 1].mask |= part.mask;
      } else {
        parts_[count++] = part;
      }
    }
    parts_.resize(count);
  }

  [[nodiscard]] std::span<const Part> parts() const { return parts_; }
  [[nodiscard]] std::size_t words() const { return parts_.size(); }
  [[nodiscard]] bool empty() const { return parts_.empty(); }
  [[nodiscard]] int bits() const {
    return sum_over(parts_, [](const Part& part) { return std::popcount(part.mask); });
  }
  // Where a row over this set keeps `word`.
  [[nodiscard]] std::size_t position(std::int32_t word) const {
    return std::ranges::lower_bound(parts_, word, {}, &Part::word) - parts_.begin();
  }
  [[nodiscard]] Word mask(std::int32_t word) const {
    const std::size_t place = position(word);
    return place < parts_.size() && parts_[place].word == word ? parts_[place].mask : 0;
  }
  [[nodiscard]] bool contains(const Field& field) const {
    return (mask(field.word) & field.mask) != 0;
  }
  [[nodiscard]] bool contains(const VariableSet& other) const {
    return std::ranges::all_of(other.parts_,
                               [&](Part part) { return (part.mask & ~mask(part.word)) == 0; });
  }
  // Writes `row` into `image`, which may be the same, with `change` made to each word.
  void transform(const Word* row, auto change, Word* image) const {
    for (const Part& part : parts_) *image++ = change(*row++) & part.mask;
  }
  [[nodiscard]] State state(const Word* row, const Field& field) const {
    return field.read(row[position(field.word)]);
  }

  VariableSet operator|(const VariableSet& other) const {
    std::vector<Part> both(words() + other.words());
    std::ranges::merge(parts_, other.parts_, both.begin(), {}, &Part::word, &Part::word);
    return VariableSet(std::move(both));
  }
  VariableSet operator&(const VariableSet& other) const { return filtered(other, 0); }
  VariableSet operator-(const VariableSet& other) const { return filtered(other, ~Word{0}); }
  bool operator==(const VariableSet&) const = default;

 private:
  [[nodiscard]] VariableSet filtered(const VariableSet& other, Word flip) const {
    VariableSet kept;
    kept.parts_.reserve(words());
    for (const Part& part : parts_) {
      const Word bits = part.mask & (other.mask(part.word) ^ flip);
      if (bits != 0) kept.parts_.push_back({part.word, bits});
    }
    return kept;
  }

  std::vector<Part> parts_;  // in rising order of word, and none empty
};

class Packing {
 public:
  // Each word takes a breadth-first patch of the graph, so that a compact window touches few words.
  Packing(const Model& model, const Lists<Var>& neighbours) : fields_(model.variable_count()) {
    std::vector<Var> patch;
    int used = kWordBits;
    const auto width = [&](Var variable) {
      return static_cast<int>(std::bit_width<unsigned>(model.states(variable) - 1));
    };
    const auto place = [&](Var variable) {
      if (fields_[variable].word >= 0 || used + width(variable) > kWordBits) return false;
      const auto word = static_cast<std::int32_t>(owners_.size() / kWordBits - 1);
      fields_[variable] = {word, used, ((Word{1} << width(variable)) - 1) << used};
      std::fill_n(owners_.end() - kWordBits + used, width(variable), variable);
      used += width(variable);
      return true;
    };
    for (Var seed = 0; seed < model.variable_count(); ++seed) {
      if (fields_[seed].word >= 0) continue;
      if (used + width(seed) > kWordBits) {
        owners_.resize(owners_.size() + kWordBits, kNoVar);
        used = 0;
      }
      patch.clear();
      breadth_first(seed, patch, place,
                    [&](Var from, auto reach) { std::ranges::for_each(neighbours[from], reach); });
    }
  }

  const Field& operator[](Var variable) const { return fields_[variable]; }
  [[nodiscard]] std::size_t words() const { return owners_.size() / kWordBits; }

  [[nodiscard]] VariableSet set_of(std::span<const Var> variables) const {
    std::vector<VariableSet::Part> parts;
    for (const Var variable : variables) {
      const Field& field = fields_[variable];
      if (parts.empty() || parts.back().word != field.word) parts.push_back({field.word, 0});
      parts.back().mask |= field.mask;
    }
    return VariableSet(std::move(parts));
  }

  // Calls `visit(variable)` for each variable with a bit in the mask.
  void for_each(VariableSet::Part part, auto visit) const {
    while (part.mask != 0) {
      const Var variable = owners_[part.word * kWordBits + std::countr_zero(part.mask)];
      part.mask &= ~fields_[variable].mask;
      visit(variable);
    }
  }
  void for_each(const VariableSet& set, auto visit) const {
    for (const VariableSet::Part part : set.parts()) for_each(part, visit);
  }

 private:
  std::vector<Field> fields_;
  std::vector<Var> owners_;  // by word and bit
};

}  // namespace summax::icc
