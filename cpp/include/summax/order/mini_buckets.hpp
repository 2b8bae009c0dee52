// Splits each bucket of an order into mini-buckets whose tables fit a cap (Dechter and Rish 2003).
// It looks at scopes alone, so the cost is known before any table is made. Mini-buckets are
// numbered in the order of elimination, and each sends one message, which has the same number.
#pragma once

#include <algorithm>
#include <cstdint>
#include <ranges>
#include <span>
#include <vector>

#include "summax/order/bucket_tree.hpp"
#include "summax/order/splitter.hpp"

namespace summax {

using MessageId = std::int32_t;

class MiniBuckets {
 public:
  // A mini-bucket passes `max_table` only where one of the model's own factors does.
  MiniBuckets(const Model& model, const Order& order, double max_table = kInfinity,
              Budget* budget = nullptr)
      : position_(positions_in(order.require())),
        own_(factors_by_bucket(model, position_)),
        first_(1, 0) {
    ordering::Splitter splitter(model, position_, max_table);
    std::vector<MessageId> newest(position_.size(), -1);
    std::vector<MessageId> older;
    Pacer pace(budget);
    for (const Var variable : order.variables) {
      splitter.items.clear();
      for (MessageId id = newest[variable]; id >= 0; id = older[id]) {
        splitter.items.push_back({separator(id), id, false});
      }
      for (const FactorId id : own_[variable])
        splitter.items.push_back({model.scope(id), id, true});
      splitter.split(variable);
      auto item = splitter.items.begin();
      for (std::size_t part = 0; part < splitter.count; ++part) {
        for (; item != splitter.items.end() && item->part == part; ++item) {
          pace();
          (item->is_factor ? factors_ : children_).push(item->id);
        }
        factors_.close();
        children_.close();
        const ordering::Part& made = splitter.parts[part];
        older.push_back(made.scope.size() > 1 ? std::exchange(newest[made.scope[1]], size()) : -1);
        scopes_.append(made.scope);
      }
      first_.push_back(size());
    }
    if (!exact()) widen_overlaps(model, max_table, pace);
    for (MessageId id = 0; id < size(); ++id) {
      cost_.add_bucket(entry_count(model, separator(id)), model.states(scope(id)[0]));
    }
  }

  [[nodiscard]] const EliminationCost& cost() const { return cost_; }
  // True if no bucket was split.
  [[nodiscard]] bool exact() const { return scopes_.size() == position_.size(); }
  [[nodiscard]] MessageId size() const { return static_cast<MessageId>(scopes_.size()); }
  [[nodiscard]] Var position(Var variable) const { return position_[variable]; }
  [[nodiscard]] Var variable_at(Var step) const { return scopes_[first_[step]][0]; }

  // The mini-buckets of a variable: one at least.
  [[nodiscard]] auto parts(Var variable) const {
    return std::views::iota(first_[position_[variable]], first_[position_[variable] + 1]);
  }
  // The factors of all its parts, and the messages into all its parts.
  [[nodiscard]] std::span<const FactorId> factors_of(Var variable) const { return own_[variable]; }
  [[nodiscard]] std::span<const MessageId> messages_into(Var variable) const {
    const std::size_t begin = children_.start(first_[position_[variable]]);
    return children_.items().subspan(begin,
                                     children_.start(first_[position_[variable] + 1]) - begin);
  }
  // The factors that have no variable of two or more states.
  [[nodiscard]] std::span<const FactorId> constants() const { return own_[position_.size()]; }

  // The eliminated variable and then the separator, in the order of elimination.
  [[nodiscard]] std::span<const Var> scope(MessageId id) const { return scopes_[id]; }
  [[nodiscard]] std::span<const Var> separator(MessageId id) const { return scope(id).subspan(1); }
  [[nodiscard]] std::span<const FactorId> factors(MessageId id) const { return factors_[id]; }
  [[nodiscard]] std::span<const MessageId> children(MessageId id) const { return children_[id]; }

 private:
  // Parts are matched on the variables that all of them hold, so each takes in those of the others
  // that fit, and carries them up to an ancestor that has them. That splits no further bucket.
  void widen_overlaps(const Model& model, double max_table, Pacer& pace) {
    constexpr int kMaxCarry = 32;
    std::vector<std::vector<Var>> scopes(size());
    std::vector<MessageId> parent(size(), -1);
    for (MessageId id = 0; id < size(); ++id) {
      pace(scope(id).size());
      scopes[id].assign(scope(id).begin(), scope(id).end());
      for (const MessageId child : children(id)) parent[child] = id;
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
    for (Var step = model.variable_count(); step-- > 0;) {
      const auto ids = parts(variable_at(step));
      if (ids.size() == 1 || ids.size() > kMaxCarry) continue;
      offered.clear();
      for (const MessageId id : ids) std::ranges::copy(separator(id), std::back_inserter(offered));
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

  std::vector<Var> position_;
  Lists<FactorId> own_;
  std::vector<MessageId> first_;  // by position
  Lists<Var> scopes_;
  Lists<FactorId> factors_;
  Lists<MessageId> children_;
  EliminationCost cost_;
};

}  // namespace summax
