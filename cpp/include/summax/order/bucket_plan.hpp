// The buckets that an order induces. One whose table would pass a cap is split into mini-buckets
// (Dechter and Rish 2003), and with no split the plan is the bucket tree. It reads scopes alone, so
// the cost is known before any table is made. Parts are numbered in the order of elimination, and
// each sends one message, which has the same number. One-state variables are in no separator.
#pragma once

#include <algorithm>
#include <ranges>
#include <vector>

#include "summax/base/lists.hpp"
#include "summax/order/order.hpp"
#include "summax/order/splitter.hpp"

namespace summax {

using MessageId = std::int32_t;

class BucketPlan {
 public:
  struct Part {
    Scope scope;  // the eliminated variable and then the separator, in the order of elimination
    std::span<const FactorId> factors;
    std::span<const MessageId> children;

    [[nodiscard]] Scope separator() const { return scope.subspan(1); }
  };

  // A part passes `max_table` only where one of the model's own factors does.
  BucketPlan(const Model& model, const Order& order, double max_table = kInfinity,
             Budget* budget = nullptr)
      : BucketPlan(model, order.require(), max_table, true, budget) {}

  // With no split. Past `max_table` it stops, and only `largest` has a meaning.
  static EliminationCost cost_of(const Model& model, Scope order, double max_table,
                                 Budget& budget) {
    return BucketPlan(model, order, max_table, false, &budget).cost();
  }

  [[nodiscard]] const EliminationCost& cost() const { return cost_; }
  [[nodiscard]] bool exact() const { return scopes_.size() == position_.size(); }
  [[nodiscard]] MessageId size() const { return static_cast<MessageId>(scopes_.size()); }
  [[nodiscard]] Var position(Var variable) const { return position_[variable]; }
  [[nodiscard]] Scope order() const { return order_; }

  [[nodiscard]] Part part(MessageId id) const {
    const FactorId* all = factors_.items().data();
    return {scopes_[id], {all + first_factor_[id], all + first_factor_[id + 1]}, children_[id]};
  }
  // Those of a variable: one at least.
  [[nodiscard]] auto parts(Var variable) const {
    return std::views::iota(first_[position(variable)], first_[position(variable) + 1]);
  }
  // The factors in which the variable is the first to go, and the messages into all its parts.
  [[nodiscard]] std::span<const FactorId> factors(Var variable) const {
    return factors_[position(variable)];
  }
  [[nodiscard]] std::span<const MessageId> messages_into(Var variable) const {
    const MessageId* all = children_.items().data();
    const MessageId* first = &first_[position(variable)];
    return {all + children_.start(first[0]), all + children_.start(first[1])};
  }
  // The factors that have no variable of two or more states.
  [[nodiscard]] std::span<const FactorId> constants() const { return factors_[position_.size()]; }

  // The tree, where nothing is split. A root's parent is kNoVar.
  [[nodiscard]] Scope scope(Var variable) const {
    assert(exact());
    return scopes_[position(variable)];
  }
  [[nodiscard]] Scope separator(Var variable) const { return scope(variable).subspan(1); }
  [[nodiscard]] Var parent(Var variable) const {
    return separator(variable).empty() ? kNoVar : separator(variable)[0];
  }
  void for_each_child(Var variable, auto visit) const {
    for (const MessageId id : children_[position(variable)]) visit(scopes_[id][0]);
  }

 private:
  SUMMAX_KERNEL BucketPlan(const Model& model, Scope order, double max_table, bool may_split,
                           Budget* budget)
      : order_(order.begin(), order.end()),
        position_(positions_in(order)),
        factors_(factors_by_step(model)) {
    assert(std::ssize(order) == model.variable_count());
    ordering::Splitter splitter{model, position_, max_table};
    std::vector<MessageId> newest(order.size(), -1);  // by step: of the messages that wait there
    std::vector<MessageId> older;
    for (auto* ids : {&older, &first_, &first_factor_}) ids->reserve(order.size() + 1);
    const auto close_part = [&](std::size_t factors) {
      const MessageId id = size();
      scopes_.close();
      children_.close();
      first_factor_.push_back(first_factor_.back() + static_cast<FactorId>(factors));
      const Scope sent = scopes_[id].subspan(1);
      older.push_back(sent.empty() ? -1 : std::exchange(newest[position(sent[0])], id));
    };
    std::vector<Var> seen_from(order.size(), kNoVar);
    std::vector<Var> steps;
    Pacer pace(budget);
    for (Var step = 0; step < std::ssize(order); first_.push_back(size()), ++step) {
      const Var variable = order[step];
      const auto for_each_input = [&](auto visit) {
        for (MessageId id = newest[step]; id >= 0; id = older[id])
          visit(ordering::Item{scopes_[id].subspan(1), id, false});
        for (const FactorId id : factors_[step]) visit(ordering::Item{model.scope(id), id, true});
      };
      steps.clear();
      seen_from[variable] = variable;
      double entries = 1;
      for_each_input([&](const ordering::Item& item) {
        if (pace(item.scope.size())) budget->require(scopes_.bytes());
        for (const Var other : item.scope) {
          if (seen_from[other] == variable || model.states(other) == 1) continue;
          seen_from[other] = variable;
          steps.push_back(position(other));
          entries *= model.states(other);
        }
      });
      cost_.add_bucket(entries, model.states(variable));
      if (!may_split && cost_.largest > max_table) return;
      if (entries * model.states(variable) <= max_table || steps.empty()) {
        std::ranges::sort(steps);
        scopes_.push(variable);
        for (const Var later : steps) scopes_.push(order[later]);
        for (MessageId id = newest[step]; id >= 0; id = older[id]) children_.push(id);
        close_part(factors_[step].size());
        continue;
      }
      splitter.items.clear();
      for_each_input([&](const ordering::Item& item) { splitter.items.push_back(item); });
      splitter.pack(variable);
      FactorId* next = factors_[step].data();
      auto item = splitter.items.begin();
      for (std::size_t each = 0; each < splitter.count; ++each) {
        const FactorId* first = next;
        for (; item != splitter.items.end() && item->part == each; ++item)
          item->is_factor ? void(*next++ = item->id) : children_.push(item->id);
        for (const Var member : splitter.parts[each].scope) scopes_.push(member);
        close_part(next - first);
      }
    }
    if (exact()) return;
    widen_overlaps(model, max_table, pace);
    cost_ = {};
    for (MessageId id = 0; id < size(); ++id)
      cost_.add_bucket(entry_count(model, part(id).separator()), model.states(scopes_[id][0]));
  }

  // One more list holds the constants.
  [[nodiscard]] Lists<FactorId> factors_by_step(const Model& model) const {
    return Lists<FactorId>::grouped(position_.size() + 1, [&](auto emit) {
      for (FactorId id = 0; id < model.factor_count(); ++id) {
        Var first = model.variable_count();
        for (const Var variable : model.scope(id)) {
          if (model.states(variable) > 1) first = std::min(first, position(variable));
        }
        emit(first, id);
      }
    });
  }

  // Parts are matched on the variables that all of them hold, so each takes in those of the others
  // that fit, and carries them up to an ancestor that has them. That splits no further bucket.
  [[gnu::noinline]] void widen_overlaps(const Model& model, double max_table, Pacer& pace) {
    constexpr int kMaxCarry = 32;
    std::vector<std::vector<Var>> scopes(size());
    std::vector<MessageId> parent(size(), -1);
    for (MessageId id = 0; id < size(); ++id) {
      pace(scopes_[id].size());
      scopes[id].assign(scopes_[id].begin(), scopes_[id].end());
      for (const MessageId child : children_[id]) parent[child] = id;
    }
    std::vector<MessageId> carriers;
    const auto find_carriers = [&](MessageId id, Var variable) {
      for (int carried = 0; id >= 0 && carried < kMaxCarry; id = parent[id], ++carried) {
        pace(scopes[id].size());
        if (std::ranges::count(scopes[id], variable) > 0) return true;
        if (position_[scopes[id][0]] > position_[variable]) break;
        if (entry_count(model, scopes[id]) * model.states(variable) > max_table) break;
        carriers.push_back(id);
      }
      return false;
    };
    const auto position = [&](Var variable) { return position_[variable]; };
    std::vector<Var> offered;
    for (const Var eliminated : order_ | std::views::reverse) {
      const auto ids = parts(eliminated);
      if (ids.size() == 1 || ids.size() > kMaxCarry) continue;
      offered.clear();
      for (const MessageId id : ids)
        std::ranges::copy(part(id).separator(), std::back_inserter(offered));
      std::ranges::sort(offered, {}, position);
      for (const Var variable : offered) {
        carriers.clear();
        if (!std::ranges::all_of(ids, [&](auto id) { return find_carriers(id, variable); }))
          continue;
        for (const MessageId id : carriers) {
          if (scopes[id].back() != variable) scopes[id].push_back(variable);
        }
      }
    }
    scopes_ = {};
    for (std::vector<Var>& wider : scopes) {
      std::ranges::sort(wider, {}, position);
      scopes_.append(wider);
    }
  }

  std::vector<Var> order_;
  std::vector<Var> position_;
  Lists<FactorId> factors_;          // by step, and within a step by part
  std::vector<MessageId> first_{0};  // by step
  std::vector<FactorId> first_factor_{0};
  Lists<Var> scopes_;
  Lists<MessageId> children_;
  EliminationCost cost_;
};

}  // namespace summax
