// The model as the dual and the annealer see it: one term for each set of two or more variables
// that has factors. Parallel edges are one term, since apart they would loosen the bound.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "summax/model/factor_graph.hpp"
#include "summax/model/table.hpp"

namespace summax {

using Term = std::int32_t;

// A variable's place in a term.
struct Slot {
  Term term;
  std::int32_t axis;
};

class Terms {
 public:
  // With a budget, reading a term of many large tables may throw LimitReached.
  explicit Terms(const FactorGraph& graph, Budget* budget = nullptr)
      : graph_(graph), budget_(budget) {
    const std::vector<bool> follows = chain_parallel_edges();
    leads_.reserve(model_.factor_count());
    for (FactorId id = 0; id < model_.factor_count(); ++id) {
      const std::size_t arity = model_.scope(id).size();
      if (arity >= 2 && !follows[id]) leads_.push_back(id);
      pairwise_ = pairwise_ && arity <= 2;
    }
    uniform_labels_ = pairwise_ ? model_.uniform_states() : 0;
    slots_ = Lists<Slot>::grouped(model_.variable_count(), [&](auto emit) {
      for (Term term = 0; term < count(); ++term) {
        std::int32_t axis = 0;
        for (const Var variable : scope(term)) emit(variable, Slot{term, axis++});
      }
    });
  }

  [[nodiscard]] const Model& model() const { return model_; }
  [[nodiscard]] const FactorGraph& graph() const { return graph_; }
  [[nodiscard]] Term count() const { return static_cast<Term>(leads_.size()); }
  [[nodiscard]] std::span<const Var> scope(Term term) const { return model_.scope(leads_[term]); }
  [[nodiscard]] std::size_t size(Term term) const { return model_.table_size(scope(term)); }
  [[nodiscard]] std::span<const Slot> slots(Var variable) const { return slots_[variable]; }
  [[nodiscard]] Fibres fibres(Slot slot) const {
    return {model_, scope(slot.term), static_cast<std::size_t>(slot.axis)};
  }
  // The far end of an edge, or kNoVar if the term is larger.
  [[nodiscard]] Var neighbour(Slot slot) const {
    const auto ends = scope(slot.term);
    return ends.size() == 2 ? ends[1 - slot.axis] : kNoVar;
  }
  [[nodiscard]] bool pairwise() const { return pairwise_; }
  // The size of every variable if they are equal and all terms are edges, else 0.
  [[nodiscard]] State uniform_labels() const { return uniform_labels_; }

  // Calls `visit(index, entry, rounding)` for each entry of each of the term's factors.
  void for_each_entry(Term term, auto visit) const {
    const Var first = scope(term)[0];
    Pacer pace(budget_, kLargeTable);
    for (FactorId id = leads_[term]; id != kLast; id = parallel_.empty() ? kLast : parallel_[id]) {
      const Factor factor = model_.factor(id);
      pace(factor.size());
      const std::size_t columns = factor.scope[0] == first ? 1 : model_.states(first);
      const std::size_t rows = factor.size() / columns;
      for (std::size_t column = 0; column < columns; ++column) {
        for (std::size_t row = 0; row < rows; ++row) {
          visit(column * rows + row, factor[row * columns + column], factor.rounding);
        }
      }
    }
  }

  // The same for the unary factors of a variable.
  void for_each_unary_entry(Var variable, auto visit) const {
    for (const FactorId id : graph_.factors_of(variable)) {
      if (model_.scope(id).size() != 1) continue;
      const Factor factor = model_.factor(id);
      for (std::size_t state = 0; state < factor.size(); ++state) {
        visit(state, factor[state], factor.rounding);
      }
    }
  }

 private:
  static constexpr FactorId kLast = -1;
  static constexpr double kBytesPerFactor = 52;
  static constexpr std::size_t kLargeTable = 4096;

  // Links each edge to the next on the same pair, and marks those that follow another.
  std::vector<bool> chain_parallel_edges() {
    std::vector<bool> follows(model_.factor_count());
    std::vector<std::pair<Var, FactorId>> latest(model_.variable_count(), {kNoVar, kLast});
    for (Var variable = 0; variable < model_.variable_count(); ++variable) {
      for (const FactorId id : graph_.factors_of(variable)) {
        const auto ends = model_.scope(id);
        if (ends.size() != 2 || std::min(ends[0], ends[1]) != variable) continue;
        auto& [from, edge] = latest[std::max(ends[0], ends[1])];
        if (from == variable) {
          parallel_.resize(model_.factor_count(), kLast);
          parallel_[edge] = id;
          follows[id] = true;
        }
        from = variable;
        edge = id;
      }
    }
    return follows;
  }

  const FactorGraph& graph_;
  const Model& model_ = graph_.model();
  Budget* budget_;
  Budget::Reservation memory_{budget_, kBytesPerFactor * model_.factor_count()};
  Buffer<FactorId> leads_;
  std::vector<FactorId> parallel_;  // empty where no two edges are parallel
  Lists<Slot> slots_;
  State uniform_labels_ = 0;
  bool pairwise_ = true;
};

}  // namespace summax
