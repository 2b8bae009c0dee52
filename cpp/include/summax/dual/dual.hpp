// The state of the dual: messages into each term from its variables and from cycles through it.
// A term's belief is its table plus those messages. Any messages give a valid bound, so they are
// floats in units of the model's typical loss, and forbidden entries are merely very low here;
// certificate.hpp works the proof out again from the caller's own tables.
#pragma once

#include <Eigen/Core>
#include <algorithm>
#include <array>
#include <span>
#include <type_traits>
#include <vector>

#include "summax/base/parallel.hpp"
#include "summax/model/scale.hpp"
#include "summax/model/terms.hpp"

namespace summax {

using CycleId = std::int32_t;

// A triangle or a square. Each edge starts where the last one ended.
struct Cycle {
  std::array<Term, 4> edges;
  std::uint8_t length;
  std::uint8_t reversed;  // a bit for each edge that is walked from its second variable

  [[nodiscard]] bool is_reversed(int side) const { return ((reversed >> side) & 1) != 0; }
  [[nodiscard]] std::span<const Term> terms() const { return {edges.data(), length}; }
};

class Dual {
 public:
  Dual(const Terms& terms, Budget& budget)
      : terms_(terms), memory_(budget.reserve(0)), spare_(terms.model().total_states()) {
    const Model& model = terms.model();
    const std::size_t labels = terms.uniform_labels();
    term_stride_ = labels * (labels + 2);
    for (Term term = 0; labels == 0 && term < terms.count(); ++term) {
      std::size_t size = terms.size(term);
      for (const Var variable : terms.scope(term)) size += model.states(variable);
      term_start_.push_back(term_start_.back() + size);
    }
    const std::size_t floats = term_start(terms.count());
    memory_.grow(4.0 * floats + kIndexBytes * terms.count() + kStateBytes * model.total_states());
    term_data_.resize(floats);
    const std::size_t chunk = 1 + (std::size_t{1} << 16) * terms.count() / (floats + 1);
    checked_chunks(budget, terms.count(), chunk, [&](Term begin, Term end) {
      std::vector<double> table;
      for (Term term = begin; term < end; ++term) {
        table.assign(terms.size(term), 0);
        terms.for_each_entry(term, [&](auto index, double entry, auto) { table[index] += entry; });
        std::fill(belief(term) + table.size(), belief(term + 1), 0.0F);
        store_scaled(table, belief(term));
      }
    });
    std::vector<double> table;
    for (Var variable = 0; variable < model.variable_count(); ++variable) {
      table.assign(model.states(variable), 0);
      terms.for_each_unary_entry(variable,
                                 [&](auto at, double entry, auto) { table[at] += entry; });
      store_scaled(table, spare(variable));
    }
    index_cycles();
  }

  [[nodiscard]] const Terms& terms() const { return terms_; }
  [[nodiscard]] const Model& model() const { return terms_.model(); }
  [[nodiscard]] double unit() const { return unit_; }
  [[nodiscard]] std::size_t entries() const { return term_data_.size(); }

  // Laid out as the term's table, and followed by one message for each axis.
  float* belief(Term term) { return term_data_.data() + term_start(term); }
  float* message(Slot slot) {
    float* place = belief(slot.term) + terms_.size(slot.term);
    for (const Var variable : terms_.scope(slot.term).first(slot.axis)) {
      place += model().states(variable);
    }
    return place;
  }
  // A variable's own belief: its unary table less what it has sent.
  float* spare(Var variable) { return spare_.data() + model().first_state(variable); }

  [[nodiscard]] CycleId cycle_count() const { return static_cast<CycleId>(cycles_.size()); }

  // About the table entries that updating a cycle reads.
  [[nodiscard]] std::size_t work_of(const Cycle& cycle) const {
    return terms_.size(cycle.edges[0]) * model().states(corner(cycle, 2));
  }
  [[nodiscard]] const Cycle& cycle(CycleId id) const { return cycles_[id]; }
  [[nodiscard]] std::span<const CycleId> cycles_through(Term term) const { return through_[term]; }
  // The variable at which a side starts.
  [[nodiscard]] Var corner(const Cycle& cycle, int side) const {
    return terms_.scope(cycle.edges[side])[cycle.is_reversed(side) ? 1 : 0];
  }
  // One table for each side, in turn, laid out as the side's term.
  float* messages(CycleId id) { return cycle_data_.data() + cycle_start_[id]; }
  float* message(CycleId id, Term term) {
    float* place = messages(id);
    for (int side = 0; cycles_[id].edges[side] != term; ++side) {
      place += terms_.size(cycles_[id].edges[side]);
    }
    return place;
  }

  void add_cycles(std::span<const Cycle> cycles, Budget& budget) {
    std::size_t floats = cycle_data_.size();
    for (const Cycle& cycle : cycles) {
      for (const Term term : cycle.terms()) floats += terms_.size(term);
    }

    memory_.grow(4.0 * (floats - cycle_data_.size()) + 2 * kIndexBytes * std::ssize(cycles));
    const std::size_t total = std::exchange(floats, cycle_data_.size());
    grow_with_zeros(cycle_data_, total, budget);
    for (const Cycle& cycle : cycles) {
      cycle_start_.push_back(floats);
      for (const Term term : cycle.terms()) floats += terms_.size(term);
    }

    cycles_.insert(cycles_.end(), cycles.begin(), cycles.end());
    index_cycles();
  }

  // Calls `work(labels)` with the common label count as a constant, or with Eigen::Dynamic.
  auto specialised(auto work) const {
    if (terms_.uniform_labels() == 2) return work(std::integral_constant<int, 2>{});
    if (terms_.uniform_labels() == 3) return work(std::integral_constant<int, 3>{});
    if (terms_.uniform_labels() == 4) return work(std::integral_constant<int, 4>{});
    return work(std::integral_constant<int, Eigen::Dynamic>{});
  }

 private:
  static constexpr float kLowest = -1e4F;  // leaves a float three digits below the unit
  static constexpr double kIndexBytes = 36;
  static constexpr double kStateBytes = 24;

  [[nodiscard]] std::size_t term_start(Term term) const {
    return term_stride_ != 0 ? term_stride_ * term : term_start_[term];
  }

  void store_scaled(const std::vector<double>& table, float* scaled) const {
    const double best = std::ranges::max(table);
    const double per_unit = 1 / unit_;
    for (const double entry : table) {
      const double loss = entry == best ? 0 : (entry - best) * per_unit;
      *scaled++ = static_cast<float>(std::max<double>(loss, kLowest));
    }
  }

  void index_cycles() {
    through_ = Lists<CycleId>::grouped(terms_.count(), [&](auto emit) {
      for (CycleId id = 0; id < cycle_count(); ++id) {
        for (const Term term : cycles_[id].terms()) emit(term, id);
      }
    });
  }

  const Terms& terms_;
  double unit_ = typical_loss(terms_.model());
  Budget::Reservation memory_;
  std::size_t term_stride_ = 0;  // used in place of term_start_ where all terms are alike
  Buffer<std::size_t> term_start_{0};
  Buffer<float> term_data_;
  Buffer<float> spare_;
  Buffer<Cycle> cycles_;
  Buffer<std::size_t> cycle_start_;
  Buffer<float> cycle_data_;
  Lists<CycleId> through_;
};

}  // namespace summax
