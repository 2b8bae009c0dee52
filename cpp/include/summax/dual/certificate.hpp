// What a dual's messages prove about an assignment, worked out in doubles from the caller's tables.
// The score splits exactly into a table for each term and a residual for each cycle. Every entry is
// raised by a bound on its rounding, the caller's and ours, so what follows holds for ties too.
#pragma once

#include <algorithm>
#include <span>
#include <vector>

#include "summax/dual/updates.hpp"

namespace summax {

class Certificate {
 public:
  struct Entry {
    double value = 0;
    double error = 0;

    void add(double part, double rounding = 0) {
      value += part;
      if (part > kForbidden) error += rounding + kArithmetic * std::abs(part);
    }
    [[nodiscard]] double high() const { return value + error; }
  };
  using Table = std::vector<Entry>;

  Certificate(Dual& dual, const Assignment& assignment, const TieRule& rule, Budget& budget)
      : dual_(dual),
        absolute_(rule.absolute.value_or(0)),
        memory_(budget.reserve(16.0 * dual.model().total_states() + 8.0 * dual.cycle_count())),
        shares_(dual.model().total_states()),
        shortfalls_(dual.cycle_count()) {
    const Model& model = dual.model();
    chunk_ = 1 + (1 << 14) * std::size_t{1} * terms_.count() / (dual.entries() + 1);
    gather(model.variable_count(), budget, [&](Var begin, Var end, Findings& findings) {
      for (; begin < end; ++begin) share_out(begin, assignment[begin], findings);
    });
    dual.specialised([&](auto labels) {
      gather(dual.cycle_count(), budget, [&](CycleId begin, CycleId end, Findings& findings) {
        CycleTables<double, labels()> tables;
        for (; begin < end; ++begin) check_cycle(begin, assignment, tables, findings);
      });
    });
    gather(terms_.count(), budget, [&](Term begin, Term end, Findings& findings) {
      Table table;
      for (; begin < end; ++begin) check_term(begin, assignment, table, findings);
    });
    sort_distinct(not_strict_);
  }

  [[nodiscard]] Bound bound() const { return {bound_.value()}; }
  // The variables of the terms on which leaving the assignment is not proved to lose. If there are
  // none, the assignment is the one optimum.
  [[nodiscard]] std::span<const Var> not_strict() const { return not_strict_; }
  // How much a cycle's residual can gain by leaving the assignment.
  [[nodiscard]] double shortfall(CycleId id) const { return shortfalls_[id]; }

  // A term's table, with the messages of just the cycles for which `counts` holds.
  void load(Term term, Table& table, auto counts) const {
    table.assign(terms_.size(term), {});
    terms_.for_each_entry(term, [&](std::size_t index, double entry, Rounding rounding) {
      table[index].add(entry, rounding.at_most(entry));
    });
    const auto scope = terms_.scope(term);
    const float* message = dual_.belief(term) + table.size();
    for (std::int32_t axis = 0; axis < std::ssize(scope); ++axis) {
      const Entry* shares = &shares_[dual_.model().first_state(scope[axis])];
      terms_.fibres({term, axis}).for_each_entry([&](std::size_t index, std::size_t state) {
        table[index].add(dual_.unit() * message[state]);
        table[index].add(shares[state].value, shares[state].error);
      });
      message += dual_.model().states(scope[axis]);
    }
    for (const CycleId id : dual_.cycles_through(term)) {
      if (!counts(id)) continue;
      message = dual_.message(id, term);
      for (Entry& entry : table) entry.add(dual_.unit() * *message++);
    }
  }

  // The model with the variables' messages moved into its tables. No score is lower, and none is
  // higher by more than rounding. Every variable must be in some term.
  [[nodiscard]] Model reparameterised() const {
    const Model& source = dual_.model();
    Model model = source.without_factors();
    for (FactorId id = 0; id < source.factor_count(); ++id) {
      if (source.scope(id).empty()) model.new_factor({})[0] = source.factor(id)[0];
    }
    Table table;
    for (Term term = 0; term < terms_.count(); ++term) {
      load(term, table, [](CycleId) { return false; });
      std::ranges::transform(table, model.new_factor(terms_.scope(term)).begin(), &Entry::high);
    }
    return model;
  }

  // For each state of each variable, a bound on the assignments that have it.
  [[nodiscard]] std::vector<double> bounds_by_state(Budget& budget) const {
    const Model& model = dual_.model();
    std::vector<double> bounds(model.total_states(), bound_.value());
    budget.spend(static_cast<double>(dual_.entries()));
    Table table;
    std::vector<double> best;
    for (Term term = 0; term < terms_.count(); ++term) {
      if (term % chunk_ == 0) budget.check();
      load(term, table, [](CycleId) { return true; });
      const auto scope = terms_.scope(term);
      for (std::int32_t axis = 0; axis < std::ssize(scope); ++axis) {
        best.assign(model.states(scope[axis]), kForbidden);
        terms_.fibres({term, axis}).for_each_entry([&](std::size_t index, std::size_t state) {
          best[state] = std::max(best[state], table[index].high());
        });
        const double top = std::ranges::max(best);
        double* bound = &bounds[model.first_state(scope[axis])];
        for (const double own : best) *bound++ -= own == top ? 0 : top - own;
      }
    }
    return bounds;
  }

 private:
  static constexpr double kArithmetic = 8 * kEpsilon;

  struct Findings {
    AccurateSum bound;
    std::vector<Var> not_strict;
  };

  void gather(std::size_t count, Budget& budget, auto check) {
    const auto chunks = map_chunks(budget, count, chunk_, [&](std::size_t begin, std::size_t end) {
      budget.check();
      Findings findings;
      check(begin, end, findings);
      return findings;
    });
    for (const Findings& findings : chunks) {
      bound_ += findings.bound;
      not_strict_.insert(not_strict_.end(), findings.not_strict.begin(), findings.not_strict.end());
    }
  }

  // Also adds the table's best to the bound.
  static bool is_clearly_best(std::span<const Entry> table, std::size_t held, double needed,
                              Findings& findings) {
    double rival = kForbidden;
    for (std::size_t index = 0; index < table.size(); ++index) {
      if (index != held) rival = std::max(rival, table[index].high());
    }
    findings.bound += std::max(rival, table[held].high());
    return rival + needed < table[held].value - table[held].error;
  }

  // What a variable's messages leave of its unary table goes to its terms in equal shares.
  void share_out(Var variable, State held, Findings& findings) {
    const auto shares = dual_.model().row(shares_, variable);
    std::ranges::fill(shares, Entry{});
    terms_.for_each_unary_entry(variable, [&](std::size_t state, double entry, Rounding rounding) {
      shares[state].add(entry, rounding.at_most(entry));
    });
    const auto slots = terms_.slots(variable);
    if (slots.empty()) {
      if (!is_clearly_best(shares, held, absolute_, findings))
        findings.not_strict.push_back(variable);
      return;
    }
    for (const Slot slot : slots) {
      const float* message = dual_.message(slot);
      for (Entry& share : shares) share.add(-dual_.unit() * *message++);
    }
    const double part = 1 / static_cast<double>(slots.size());
    for (Entry& share : shares) share = {share.value * part, share.error * part};
  }

  template <int K>
  void check_cycle(CycleId id, const Assignment& assignment, CycleTables<double, K>& tables,
                   Findings& findings) {
    const Cycle& cycle = dual_.cycle(id);
    float* entries = dual_.messages(id);
    double held = 0;
    double magnitude = 0;
    for (int side = 0; side < cycle.length; ++side) {
      const auto message = edge_table<K>(terms_, cycle.edges[side], entries);
      const auto ends = terms_.scope(cycle.edges[side]);
      tables.set(cycle, side, -message.template cast<double>());
      held -= message(assignment[ends[0]], assignment[ends[1]]);
      magnitude += message.abs().maxCoeff();
      entries += message.size();
    }
    const double best = tables.best(cycle.length) + kArithmetic * magnitude;
    shortfalls_[id] = dual_.unit() * (best - held);
    assert(shortfalls_[id] >= 0);
    findings.bound += dual_.unit() * best;
  }

  // A change in a cycle changes one of its edges, so each edge answers for its cycles' shortfalls.
  void check_term(Term term, const Assignment& assignment, Table& table, Findings& findings) const {
    double needed = absolute_;
    load(term, table, [&](CycleId id) {
      needed += shortfalls_[id];
      return true;
    });
    const auto scope = terms_.scope(term);
    if (is_clearly_best(table, dual_.model().index(scope, assignment), needed, findings)) return;
    findings.not_strict.insert(findings.not_strict.end(), scope.begin(), scope.end());
  }

  Dual& dual_;
  const Terms& terms_ = dual_.terms();
  double absolute_;
  Budget::Reservation memory_;
  std::size_t chunk_ = 1;
  Buffer<Entry> shares_;
  Buffer<double> shortfalls_;
  AccurateSum bound_ = constant_of(dual_.model());
  std::vector<Var> not_strict_;
};

}  // namespace summax
