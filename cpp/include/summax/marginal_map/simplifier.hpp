// Removes summed variables that are cheap to sum or that cannot affect the query.
// Variables keep their numbers, and every assignment of the query keeps its whole score.
#pragma once

#include <algorithm>
#include <deque>
#include <vector>

#include "summax/marginal_map/query.hpp"

namespace summax::marginal {

class Simplifier {
 public:
  Simplifier(const Model& model, Query query, Budget& budget)
      : model_(model),
        budget_(budget),
        query_(query.begin(), query.end()),
        holders_(model.variable_count()),
        degrees_(model.variable_count(), 0),
        gone_(model.variable_count(), 0) {
    for (FactorId id = 0; id < model.factor_count(); ++id) {
      const Factor factor = model.factor(id);
      reservation_.grow(bytes(factor.size()));
      Table table{{factor.scope.begin(), factor.scope.end()}, std::vector<double>(factor.size())};
      factor.write_to(table.entries);
      add(std::move(table), 0);
    }
  }

  // A table is held here and once more in the result.
  static double bytes(double entries, double tables = 1) {
    return 2 * sizeof(double) * entries + 128 * tables;
  }

  // Sums out each variable for which `allowed(variable, entries of the result)` holds or that makes
  // no elimination wider. A conditional table with no child left thus becomes a constant.
  void sum_out_where(auto allowed) {
    std::deque<Var> queue;
    std::vector<std::uint8_t> queued(model_.variable_count(), 0);
    const auto enqueue = [&](Var variable) {
      if (is_summed(variable) && std::exchange(queued[variable], 1) == 0) queue.push_back(variable);
    };
    for (Var variable = 0; variable < model_.variable_count(); ++variable) enqueue(variable);
    for (; !queue.empty(); queue.pop_front()) {
      const Var variable = queue.front();
      queued[variable] = 0;
      if (degrees_[variable] > kMaxTables) continue;
      const std::vector<Var> joint = joint_scope(variable);
      const double entries = entry_count(model_, Scope(joint).subspan(1));
      const bool harmless = (joint.size() <= 3 && entries <= kSmallTable) ||
                            std::ranges::any_of(holders_[variable], [&](std::size_t id) {
                              return tables_[id].scope.size() == joint.size();
                            });
      if (!harmless && !allowed(variable, entries)) continue;
      sum_out(joint);
      std::ranges::for_each(joint, enqueue);
    }
  }

  // Where the query leaves a variable one possible state, its sum is its maximum: it can join the
  // query, which narrows the sums and frees the order of elimination.
  void maximise_determined() {
    std::vector<std::int32_t> pending = numbers_below(tables_.size());
    const auto summed = [&](Var variable) { return is_summed(variable); };
    while (!pending.empty()) {
      const Table& table = tables_[pending.back()];
      pending.pop_back();
      if (std::ranges::count_if(table.scope, summed) != 1) continue;
      const auto place = std::ranges::find_if(table.scope, summed);
      const bool determined = all_lines(table, place - table.scope.begin(), [](const auto& line) {
        return (line > kForbidden).count() <= 1;
      });
      if (!determined) continue;
      query_[*place] = 1;
      std::ranges::copy(holders_[*place], std::back_inserter(pending));
    }
  }

  [[nodiscard]] Problem problem() const {
    Problem problem{model_.without_factors([&](Var each) { return gone_[each] != 0; }), query_};
    problem.model.new_factor({})[0] = constant_.value();
    for (const Table& table : tables_) {
      if (table.scope.empty()) continue;
      std::ranges::copy(table.entries, problem.model.new_factor(table.scope).begin());
    }
    return problem;
  }

 private:
  static constexpr int kMaxTables = 256;
  static constexpr double kSmallTable = 1 << 10;

  struct Table {
    std::vector<Var> scope;  // empty once the table is used up
    std::vector<double> entries;
  };
  using Line = Eigen::Map<const Eigen::ArrayXd, 0, Eigen::InnerStride<>>;

  [[nodiscard]] bool is_summed(Var variable) const {
    return query_[variable] == 0 && gone_[variable] == 0 && model_.states(variable) > 1;
  }

  // Tests each run of entries that differ only along `axis`, in row-major order.
  bool all_lines(const Table& table, std::size_t axis, auto test) const {
    const Fibres lines(model_, table.scope, axis);
    return lines.all([&](std::size_t first) {
      return test(Line(&table.entries[first], lines.states, Eigen::InnerStride<>(lines.stride)));
    });
  }

  // Drops the axes along which the entries differ by no more than `error`.
  void add(Table table, double error) {
    if (tables_.size() % 1024 == 1023) budget_.check();
    for (std::size_t axis = table.scope.size(); axis-- > 0;) {
      std::vector<double> kept;
      const bool flat = all_lines(table, axis, [&](const Line& line) {
        if (line.maxCoeff() > line.minCoeff() + error) return false;
        kept.push_back(line[0]);
        return true;
      });
      if (!flat) continue;
      table.scope.erase(table.scope.begin() + axis);
      table.entries = std::move(kept);
    }
    if (table.scope.empty()) constant_ += table.entries[0];
    for (const Var variable : table.scope) {
      holders_[variable].push_back(tables_.size());
      ++degrees_[variable];
    }
    tables_.push_back(std::move(table));
  }

  // The variable and then its neighbours.
  std::vector<Var> joint_scope(Var variable) {
    std::erase_if(holders_[variable], [&](std::size_t id) { return tables_[id].scope.empty(); });
    auto joint = union_over(holders_[variable], [&](auto id) { return Scope(tables_[id].scope); });
    std::erase(joint, variable);
    joint.insert(joint.begin(), variable);
    return joint;
  }

  void sum_out(std::span<const Var> joint) {
    const std::size_t size = model_.table_size(joint.subspan(1));
    reservation_.grow(bytes(size));
    Table result{{joint.begin() + 1, joint.end()}, std::vector<double>(size)};
    eliminate::BucketInputs inputs;
    for (const std::size_t id : holders_[joint[0]])
      inputs.add(tables_[id].scope, tables_[id].entries.data());
    contractor_.contract_logs(1, joint, inputs.views(), result.scope, result.entries.data(),
                              budget_);
    for (const std::size_t id : holders_[joint[0]]) {
      for (const Var variable : tables_[id].scope) --degrees_[variable];
      reservation_.grow(-bytes(tables_[id].entries.size()));
      tables_[id] = {};
    }
    gone_[joint[0]] = 1;
    add(std::move(result), 4 * kEpsilon);
  }

  const Model& model_;
  Budget& budget_;
  Budget::Reservation reservation_{budget_, 0};
  eliminate::Contractor contractor_{model_};
  std::vector<std::uint8_t> query_;
  std::vector<Table> tables_;
  std::vector<std::vector<std::size_t>> holders_;  // by variable; some may be used up
  std::vector<int> degrees_;                       // of those that are not
  std::vector<std::uint8_t> gone_;
  AccurateSum constant_;
};

// For each summed variable, the size of the table over the query that summing its component leaves.
inline std::vector<double> remainder_sizes(const Problem& problem) {
  const Model& model = problem.model;
  const FactorGraph graph(model);
  const Lists<Var> components =
      components_of(model, [&](Var each) { return problem.query[each] == 0; });
  std::vector<double> sizes(model.variable_count(), 0);
  std::vector<std::size_t> seen_from(model.variable_count(), components.size());
  for (std::size_t each = 0; each < components.size(); ++each) {
    double size = 1;
    for (const Var variable : components[each]) {
      graph.for_each_neighbour(variable, [&](Var other) {
        if (problem.query[other] != 0 && std::exchange(seen_from[other], each) != each) {
          size *= model.states(other);
        }
      });
    }
    for (const Var variable : components[each]) sizes[variable] = size;
  }
  return sizes;
}

// The result's query may be larger. Where no summed variable is left, the rest is plain MAP.
inline Problem simplify(const Model& model, Query query, Budget& budget) {
  constexpr double kLargestRemainder = 1 << 16;
  constexpr double kAllRemainders = 1 << 22;
  Simplifier simplifier(model, query, budget);
  simplifier.sum_out_where([](Var, double) { return false; });
  simplifier.maximise_determined();
  const std::vector<double> sizes = remainder_sizes(simplifier.problem());
  // Large tables slow every later step, so they are worth making only if no sum is then left.
  const bool all =
      std::ranges::all_of(sizes, [&](double size) { return size <= kLargestRemainder; }) &&
      std::reduce(sizes.begin(), sizes.end()) <=
          std::min(kAllRemainders, budget.memory_left() / 128);
  const double largest = all ? kLargestRemainder : 64;
  for (int bits = 4; bits <= (all ? 16 : 8); bits += 2) {
    simplifier.sum_out_where([&](Var variable, double entries) {
      return sizes[variable] <= largest && entries <= 1 << bits;
    });
  }
  budget.spend(model.unshared_entries());
  return simplifier.problem();
}

}  // namespace summax::marginal
