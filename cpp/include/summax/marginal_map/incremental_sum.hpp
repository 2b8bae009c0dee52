// The exact sum over the summed variables, kept up to date as the query's states change.
// A change recomputes only the buckets above the factors that it touches. Messages are scaled to a
// largest entry of 1, so the change stops climbing once it has faded below the last place.
#pragma once

#include <algorithm>
#include <set>
#include <vector>

#include "summax/marginal_map/query.hpp"

namespace summax::marginal {

// Sums of ranges of terms that change. Nothing is ever subtracted, so no error builds up.
class RangeSums {
 public:
  explicit RangeSums(std::size_t count) : count_(count), nodes_(2 * count) {}

  void set(std::size_t index, const AccurateSum& term) {
    nodes_[count_ + index] = term;
    changed_.push_back(count_ + index);
  }
  [[nodiscard]] AccurateSum sum(std::size_t begin, std::size_t end) {
    // After many changes, one pass over the tree is cheaper than a path from each.
    if (8 * changed_.size() > count_) {
      for (std::size_t node = count_; node-- > 1;) add_up(node);
    } else {
      for (const std::size_t leaf : changed_) {
        for (std::size_t node = leaf / 2; node > 0; node /= 2) add_up(node);
      }
    }
    changed_.clear();
    AccurateSum total;
    for (begin += count_, end += count_; begin < end; begin /= 2, end /= 2) {
      if (begin % 2 == 1) total += nodes_[begin++];
      if (end % 2 == 1) total += nodes_[--end];
    }
    return total;
  }

 private:
  void add_up(std::size_t node) {
    nodes_[node] = nodes_[2 * node];
    nodes_[node] += nodes_[2 * node + 1];
  }

  std::size_t count_;
  std::vector<std::size_t> changed_;
  std::vector<AccurateSum> nodes_;
};

class IncrementalSum {
 public:
  // What a bucket costs beyond its table, in table entries.
  static constexpr double kBucketWork = 64;

  // `shape` is the model given any states of the query, and `order` is one of its orders.
  IncrementalSum(const FactorGraph& graph, Model shape, const Order& order, Budget& budget)
      : graph_(graph),
        shape_(std::move(shape)),
        tree_(shape_, by_component(order), kInfinity, &budget),
        reservation_(budget, bytes(shape_, order.cost)),
        homes_(model_.factor_count()),
        terms_(model_.variable_count()) {
    factors_ = Lists<FactorId>::grouped(model_.variable_count(), [&](auto emit) {
      for (FactorId id = 0; id < model_.factor_count(); ++id) {
        if (!model_.scope(id).empty()) emit(homes_[id] = home_of(id), id);
      }
    });
    double most = 0;
    for (const Var variable : tree_.order()) {
      starts_.push_back(starts_.back() + shape_.table_size(tree_.separator(variable)));
      stale_.insert(stale_.end(), tree_.position(variable));
      most = std::max(most, shape_.entries_in(factors_[variable]));
    }
    reservation_.grow(sizeof(double) * most);
    inputs_.reset(most);
    entries_.resize(starts_.back());
    is_stale_.assign(model_.variable_count(), 1);
    computed_.assign(model_.variable_count(), 0);
  }
  IncrementalSum(const IncrementalSum&) = delete;

  static double bytes(const Model& shape, const EliminationCost& cost) {
    return sizeof(double) * shape.stored_entries() + sizeof(double) * (cost.stored + cost.largest);
  }

  [[nodiscard]] const BucketPlan& tree() const { return tree_; }
  [[nodiscard]] const Assignment& assignment() const { return assignment_; }
  // The work done so far, and what computing a variable's bucket adds to it.
  [[nodiscard]] double work() const { return work_; }
  [[nodiscard]] double work_of(Var variable) const {
    return kBucketWork + static_cast<double>(shape_.table_size(tree_.scope(variable)));
  }
  // The variable whose bucket holds a factor: a summed one if the factor has any.
  [[nodiscard]] Var home(FactorId id) const { return homes_[id]; }
  // Up to date after value(), and right up to a constant.
  [[nodiscard]] auto tables() const {
    return [this](MessageId id) {
      return std::span(entries_).subspan(starts_[id], starts_[id + 1] - starts_[id]);
    };
  }
  [[nodiscard]] std::span<const double> message(Var variable) const {
    return tables()(tree_.position(variable));
  }

  void set(Var query_variable, State state) {
    if (std::exchange(assignment_[query_variable], state) == state) return;
    for (const FactorId id : graph_.factors_of(query_variable)) make_stale(homes_[id]);
  }

  // The log of the whole sum. Throws LimitReached, and can be called again afterwards.
  double value(Budget& budget) {
    return (refresh(0, model_.variable_count(), budget) += constant_).value();
  }
  // The same over one connected component of the summed variables, named by any of them.
  double component_value(Var variable, Budget& budget) {
    const auto [begin, end] = ranges_[variable];
    return refresh(begin, end, budget).value();
  }

  // The query's states, and for each summed variable in turn its likeliest. Call value() first.
  [[nodiscard]] Assignment likely_states() const {
    Assignment states = assignment_;
    for (Var each = 0; each < model_.variable_count(); ++each) states[each] = held(each);
    return descend(model_, tree_, tables(), std::move(states));
  }

 private:
  [[nodiscard]] State held(Var variable) const {
    return shape_.states(variable) == 1 ? assignment_[variable] : kNoState;
  }

  // The same order with each component in one run of steps, which ranges_ notes.
  Order by_component(Order order) {
    const Lists<Var> components = components_of(shape_, [](Var) { return true; });
    ranges_.resize(order.variables.size());
    for (std::size_t each = 0; each < components.size(); ++each) {
      for (const Var variable : components[each]) {
        ranges_[variable] = {components.start(each), components.start(each + 1)};
      }
    }
    std::ranges::stable_sort(order.variables, {},
                             [&](Var variable) { return ranges_[variable].first; });
    return order;
  }

  [[nodiscard]] Var home_of(FactorId id) const {
    if (shape_.scope(id).empty()) return model_.scope(id)[0];
    return std::ranges::min(shape_.scope(id), {}, [&](Var each) { return tree_.position(each); });
  }

  void make_stale(Var variable) {
    const Var step = tree_.position(variable);
    if (std::exchange(is_stale_[step], 1) == 0) stale_.insert(step);
  }

  AccurateSum refresh(Var begin, Var end, Budget& budget) {
    for (auto step = stale_.lower_bound(begin); step != stale_.end() && *step < end;) {
      const Var variable = tree_.order()[*step];
      if (recompute(variable, budget) && tree_.parent(variable) != kNoVar) {
        make_stale(tree_.parent(variable));
      }
      is_stale_[*step] = 0;
      step = stale_.erase(step);
    }
    return terms_.sum(begin, end);
  }

  // True if the message changed.
  bool recompute(Var variable, Budget& budget) {
    const Var step = tree_.position(variable);
    work_ += work_of(variable);
    AccurateSum term;
    if (shape_.states(variable) == 1) {
      for (const FactorId id : factors_[variable]) term += model_.entry(id, assignment_);
      terms_.set(step, term);
      return false;
    }
    gather_inputs(variable, budget);
    const std::size_t size = message(variable).size();
    contractor_.contract_logs(1, tree_.scope(variable), inputs_.views(), tree_.separator(variable),
                              room(fresh_, size), budget);
    const eliminate::Entries fresh(fresh_.data(), size);
    const double top = fresh.maxCoeff();
    terms_.set(step, term += top);
    const auto scaled = fresh - (top == kForbidden ? 0 : top);
    eliminate::Entries held(&entries_[starts_[step]], size);
    if (std::exchange(computed_[step], 1) != 0 && (held == scaled).all()) return false;
    held = scaled;
    return true;
  }

  void gather_inputs(Var variable, Budget& budget) {
    inputs_.reset(shape_.entries_in(factors_[variable]));
    inputs_.add_messages(tree_, tree_.position(variable), tables());
    Pacer pace(&budget);
    for (const FactorId id : factors_[variable]) {
      const Factor factor = model_.factor(id);
      const auto copy = inputs_.add_copy(shape_.scope(id), shape_.table_size(shape_.scope(id)));
      slice_.hold(model_, factor.scope, [&](Var each) { return held(each); })
          .for_each(
              [&, next = copy.data()](std::size_t index) mutable { *next++ = factor[index]; });
      pace(copy.size());
    }
  }

  const FactorGraph& graph_;
  const Model& model_ = graph_.model();
  Model shape_;
  std::vector<std::pair<Var, Var>> ranges_;  // by variable: the steps of its component
  BucketPlan tree_;
  Budget::Reservation reservation_;
  eliminate::Contractor contractor_{shape_};
  Assignment assignment_ = zeros_for(model_);
  std::vector<Var> homes_;
  Lists<FactorId> factors_;  // by home
  AccurateSum constant_ = constant_of(model_);
  RangeSums terms_;  // by step: the log of what its message was divided by
  std::set<Var> stale_;
  std::vector<std::uint8_t> is_stale_;  // by step, to spare look-ups in stale_
  std::vector<std::uint8_t> computed_;
  std::vector<std::size_t> starts_{0};
  Buffer<double> entries_;
  Buffer<double> fresh_;
  Slice slice_;
  eliminate::BucketInputs inputs_;
  double work_ = 0;
};

}  // namespace summax::marginal
