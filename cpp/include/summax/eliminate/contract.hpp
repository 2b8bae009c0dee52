// The one kernel of elimination: combine tables over a joint scope, and reduce out some variables.
// The joint table is never stored. Its last axes form a block that stays in the first-level cache,
// and each entry of the result is reduced by one thread in one order, whatever the thread count.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "summax/base/parallel.hpp"
#include "summax/eliminate/block_semirings.hpp"
#include "summax/eliminate/input_groups.hpp"
#include "summax/model/model.hpp"

namespace summax::eliminate {

// Keeps its working space between calls, so that tiny tables cost no allocation.
class Contractor {
 public:
  explicit Contractor(const Model& model) : model_(&model), axis_of_(model.variable_count()) {}

  // Writes the table over `kept`, a subsequence of `joint`. `joint` has no one-state variable,
  // and holds every other variable of the inputs.
  template <class Semiring>
  void contract(const Semiring& semiring, Scope joint, std::span<const TableView> inputs,
                Scope kept, double* result, Budget& budget) {
    std::vector<InputGroup> groups = group_inputs(*model_, joint, inputs);
    std::vector<TableView> merged;
    for (InputGroup& group : groups) {
      if (!group.entries.empty()) {
        contract(semiring, group.scope, group.members, group.scope, group.entries.data(), budget);
        group.members[0] = {group.scope, group.entries.data()};
      }
      merged.push_back(group.members[0]);
    }
    if (!merged.empty()) inputs = merged;
    lay_out(joint, inputs, kept);
    const std::size_t chunk = std::max<std::size_t>(1, kTaskEntries / (rows_ * block_));
    if (groups_ <= chunk) {
      run(semiring, 0, groups_, result, scratch_, budget);
      return;
    }
    std::vector<Scratch> scratches(budget.threads());
    parallel_chunks(budget, groups_, chunk, [&](std::size_t begin, std::size_t end) {
      Scratch& scratch = scratches[scratches.size() > 1 ? Crew::member() : 0];
      run(semiring, begin, end, result, scratch, budget);
    });
  }

  // A power sum of logs, where weight 0 is the maximum.
  void contract_logs(double weight, Scope joint, std::span<const TableView> inputs, Scope kept,
                     double* result, Budget& budget) {
    if (weight == 0 || kept.size() == joint.size()) {
      contract(MaxSum{}, joint, inputs, kept, result, budget);
    } else {
      contract(PowerSum{weight}, joint, inputs, kept, result, budget);
    }
  }

 private:
  static constexpr std::size_t kTaskEntries = std::size_t{1} << 16;

  enum class Access : std::uint8_t { contiguous, constant, gathered };
  struct Operand {
    const double* entries;
    Access access;
    std::size_t places;  // where its gather list starts in places_
  };
  struct Scratch {
    Buffer<double> blocks;
    Buffer<std::size_t> counters;
    Pacer pace{nullptr};
  };

  SUMMAX_KERNEL void lay_out(Scope joint, std::span<const TableView> inputs, Scope kept) {
    axes_ = joint.size();
    operand_count_ = inputs.size();
    std::size_t* sizes = room(sizes_, axes_);
    for (std::size_t axis = 0; axis < axes_; ++axis) {
      axis_of_[joint[axis]] = static_cast<std::uint8_t>(axis);
      sizes[axis] = model_->states(joint[axis]);
    }
    outer_ = outer_axes(*model_, joint);
    block_ = model_->table_size(joint.subspan(outer_));
    places_used_ = 0;
    room(strides_, (operand_count_ + 1) * axes_);
    room(operands_, operand_count_);
    for (std::size_t input = 0; input < operand_count_; ++input) {
      operands_[input] = describe(inputs[input], strides_.data() + input * axes_);
    }
    std::size_t* kept_strides = strides_.data() + operand_count_ * axes_;
    output_ = describe({kept, nullptr}, kept_strides);
    if (output_.access == Access::constant) output_.places = list_places(kept_strides);
    kept_block_ = groups_ = rows_ = run_ = 1;
    for (std::size_t axis = outer_; axis < axes_; ++axis) {
      if (kept_strides[axis] != 0) kept_block_ *= sizes[axis];
      run_ = kept_strides[axis] != 0 ? 1 : run_ * sizes[axis];
    }
    // The odometer turns the reduced axes fastest, so that each group of rows is one result block.
    std::size_t* wheel = room(wheels_, outer_);
    for (const bool is_kept : {false, true}) {
      for (std::size_t axis = outer_; axis-- > 0;) {
        if ((kept_strides[axis] != 0) != is_kept) continue;
        *wheel++ = axis;
        (is_kept ? groups_ : rows_) *= sizes[axis];
      }
    }
  }

  Operand describe(const TableView& table, std::size_t* strides) {
    std::fill_n(strides, axes_, 0);
    std::size_t stride = 1;
    for (std::size_t place = table.scope.size(); place-- > 0;) {
      const std::size_t states = model_->states(table.scope[place]);
      if (states > 1) strides[axis_of_[table.scope[place]]] = stride;
      stride *= states;
    }
    bool contiguous = true;
    bool constant = true;
    stride = 1;
    for (std::size_t axis = axes_; axis-- > outer_; stride *= sizes_[axis]) {
      contiguous = contiguous && strides[axis] == stride;
      constant = constant && strides[axis] == 0;
    }
    if (contiguous) return {table.entries, Access::contiguous, 0};
    if (constant) return {table.entries, Access::constant, 0};
    return {table.entries, Access::gathered, list_places(strides)};
  }

  // Lists where each entry of a block lies in a table with these strides.
  std::size_t list_places(const std::size_t* strides) {
    std::uint32_t* places = room(places_, places_used_ + block_) + places_used_;
    places[0] = 0;
    std::size_t listed = 1;
    for (std::size_t axis = axes_; axis-- > outer_; listed *= sizes_[axis]) {
      for (std::size_t state = 1; state < sizes_[axis]; ++state) {
        const auto step = static_cast<std::uint32_t>(state * strides[axis]);
        std::uint32_t* __restrict copy = places + state * listed;
        for (std::size_t i = 0; i < listed; ++i) copy[i] = places[i] + step;
      }
    }
    places_used_ += block_;
    return places_used_ - block_;
  }

  template <class Semiring>
  void run(const Semiring& semiring, std::size_t begin, std::size_t end, double* result,
           Scratch& scratch, Budget& budget) const {
    double* space = room(scratch.blocks, 4 * block_);
    const Block block{space,
                      space + block_,
                      space + 2 * block_,
                      space + 3 * block_,
                      static_cast<std::ptrdiff_t>(block_),
                      places_.data() + output_.places,
                      static_cast<std::ptrdiff_t>(run_)};
    std::size_t* offsets = room(scratch.counters, operand_count_ + outer_);
    std::size_t* digits = offsets + operand_count_;
    seek(begin * rows_, digits, offsets);
    for (std::size_t group = begin; group < end; ++group) {
      for (std::size_t row = 0; row < rows_; ++row) {
        combine<Semiring>(offsets, row == 0 ? block.top : block.row);
        row == 0 ? semiring.start(block) : semiring.absorb(block);
        advance(digits, offsets);
        if (scratch.pace.is_due((block_ + kMinBlock) * (operand_count_ + 1))) budget.check();
      }
      if (rows_ == 1 && kept_block_ == block_) {
        std::copy_n(block.top, block_, result + group * block_);
      } else if (kept_block_ == block_) {
        semiring.finish(block, result + group * block_);
      } else {
        semiring.fold(block, result + group * kept_block_, kept_block_);
      }
    }
  }

  template <class Semiring>
  void combine(const std::size_t* offsets, double* __restrict row) const {
    if (operand_count_ == 0) std::fill_n(row, block_, Semiring::kOne);
    for (std::size_t input = 0; input < operand_count_; ++input) {
      if (input == 0) {
        read(operands_[0], offsets[0], row, [](double, double entry) { return entry; });
      } else {
        read(operands_[input], offsets[input], row,
             [](double held, double entry) { return Semiring::times(held, entry); });
      }
    }
  }

  void read(const Operand& operand, std::size_t offset, double* __restrict row, auto merge) const {
    const double* __restrict entries = operand.entries + offset;
    const std::size_t size = block_;
    if (operand.access == Access::contiguous) {
      for (std::size_t i = 0; i < size; ++i) row[i] = merge(row[i], entries[i]);
    } else if (operand.access == Access::constant) {
      for (std::size_t i = 0; i < size; ++i) row[i] = merge(row[i], *entries);
    } else {
      const std::uint32_t* places = places_.data() + operand.places;
      for (std::size_t i = 0; i < size; ++i) row[i] = merge(row[i], entries[places[i]]);
    }
  }

  void seek(std::size_t row, std::size_t* digits, std::size_t* offsets) const {
    std::fill_n(offsets, operand_count_ + outer_, 0);
    for (std::size_t wheel = 0; row > 0; row /= sizes_[wheels_[wheel++]]) {
      digits[wheel] = row % sizes_[wheels_[wheel]];
      move(wheels_[wheel], digits[wheel], offsets);
    }
  }
  void advance(std::size_t* digits, std::size_t* offsets) const {
    for (std::size_t wheel = 0; wheel < outer_; ++wheel) {
      const std::size_t axis = wheels_[wheel];
      if (++digits[wheel] < sizes_[axis]) return move(axis, 1, offsets);
      digits[wheel] = 0;
      move(axis, 1 - sizes_[axis], offsets);  // unsigned wrap-around steps back
    }
  }
  void move(std::size_t axis, std::size_t steps, std::size_t* offsets) const {
    for (std::size_t input = 0; input < operand_count_; ++input) {
      offsets[input] += steps * strides_[input * axes_ + axis];
    }
  }

  const Model* model_;
  Buffer<std::uint8_t> axis_of_;
  std::size_t axes_ = 0;
  std::size_t outer_ = 0;  // the axes outside the block
  std::size_t block_ = 0;
  std::size_t kept_block_ = 0;
  std::size_t run_ = 0;
  std::size_t groups_ = 0;
  std::size_t rows_ = 0;
  std::size_t operand_count_ = 0;
  std::size_t places_used_ = 0;
  Operand output_{};
  Buffer<Operand> operands_;
  Buffer<std::size_t> sizes_;
  Buffer<std::size_t> strides_;  // by operand, then axis; the result's come last
  Buffer<std::size_t> wheels_;
  Buffer<std::uint32_t> places_;
  Scratch scratch_;
};

}  // namespace summax::eliminate
