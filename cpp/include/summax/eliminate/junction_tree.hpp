// Exact log Z and marginals for a given order, by two passes over its bucket tree.
// A bucket multiplies plain weights where the ranges of its inputs prove that no product can
// underflow, and adds logs otherwise. The backward pass carries probabilities, in which only
// amounts below 1e-250 can be lost.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "summax/eliminate/bucket_inputs.hpp"
#include "summax/eliminate/scaling.hpp"
#include "summax/eliminate/spare_tables.hpp"
#include "summax/eliminate/sum_schedule.hpp"

namespace summax {

struct SumRequest {
  bool marginals = false;
  std::span<const std::uint8_t> wanted{};  // by variable; none means all
  bool factor_beliefs = false;             // of every factor, with every marginal
};

// Probabilities mean nothing if log_partition is kForbidden, or for a variable that is not wanted.
struct Sums {
  double log_partition = kForbidden;
  std::vector<double> marginals;                    // at Model::first_state
  std::vector<std::vector<double>> factor_beliefs;  // each laid out as its factor's table
};

namespace eliminate {

class JunctionTree {
 public:
  JunctionTree(const Model& model, const Order& order, const SumRequest& request, Budget& budget)
      : model_(model),
        request_(request),
        budget_(budget),
        tree_(model, order, kInfinity, &budget),
        nodes_(model.variable_count()) {}

  // Throws LimitReached, before any table is made if it is memory that is short.
  Sums run() {
    require_tables(tree_.cost());
    const double bookkeeping =
        kNodeBytes * model_.variable_count() + sizeof(double) * working_entries();
    const double peak = schedule_.fit((budget_.memory_left() - bookkeeping) / sizeof(double));
    const Budget::Reservation memory = budget_.reserve(bookkeeping + sizeof(double) * peak);
    budget_.spend(tree_.cost().work * (request_.marginals ? 3 : 1));
    for (const FactorId id : tree_.constants()) total_ += model_.factor(id)[0];
    schedule_.forward([&](Var variable) { collect(variable); },
                      [&](Var variable) { spares_.give(nodes_[variable].table); });
    sums_.log_partition = total_.value();
    if (sums_.log_partition == kForbidden || !(request_.marginals || request_.factor_beliefs)) {
      return std::move(sums_);
    }
    sums_.marginals.assign(model_.total_states(), 1);
    if (request_.factor_beliefs) {
      sums_.factor_beliefs.resize(model_.factor_count());
      for (const FactorId id : tree_.constants()) sums_.factor_beliefs[id] = {1};
    }
    schedule_.backward([&](Var variable) { resend(variable); },
                       [&](Var variable) { distribute(variable); });
    return std::move(sums_);
  }

 private:
  // Products stay within these logs, and a quotient of two of them within a double.
  static constexpr Range kSafe{-600, 60};
  static constexpr double kNodeBytes = 128;

  struct Node {
    Buffer<double> table;     // the message to the parent, and later the parent's belief over it
    Range range;              // of the message
    double shift = 0;         // the log of what the parent divided the message by
    Form form = Form::plain;  // in which this bucket works
  };
  struct Belief {
    Scope scope;
    Buffer<double> table;
  };

  [[nodiscard]] std::vector<std::uint8_t> buckets_to_visit() const {
    if (request_.factor_beliefs || !request_.marginals || request_.wanted.empty()) {
      const bool all = request_.marginals || request_.factor_beliefs;
      return std::vector<std::uint8_t>(model_.variable_count(), all ? 1 : 0);  // NOLINT
    }
    std::vector<std::uint8_t> visited(request_.wanted.begin(), request_.wanted.end());
    for (const Var variable : tree_.order()) {
      if (visited[variable] != 0 && tree_.parent(variable) != kNoVar) {
        visited[tree_.parent(variable)] = 1;
      }
    }
    return visited;
  }

  // The copy of one bucket's factors, and the answer.
  [[nodiscard]] double working_entries() const {
    double most = 0;
    double all = 0;
    for (Var variable = 0; variable < model_.variable_count(); ++variable) {
      const double own = model_.entries_in(tree_.factors(variable));
      most = std::max(most, own);
      all += own;
    }
    return most + model_.total_states() + (request_.factor_beliefs ? all + 2 * most : 0);
  }

  // The forward step: chooses the bucket's form, and sends its message.
  void collect(Var variable) {
    if (total_.is_forbidden() || model_.states(variable) == 1) return;
    Node& node = nodes_[variable];
    const Range own = load_factors(variable, total_);
    const auto is_safe = [&] {
      node.range = {own.low, std::log(model_.states(variable))};
      tree_.for_each_child(variable, [&](Var child) {
        node.range.low += nodes_[child].range.low;
        node.range.high += nodes_[child].range.high;
      });
      return node.range.low >= kSafe.low && node.range.high <= kSafe.high;
    };
    // Ranges are inherited from bucket to bucket, and measured only when they get too loose.
    if (!is_safe()) tree_.for_each_child(variable, [&](Var child) { measure(nodes_[child]); });
    if (total_.is_forbidden()) return;
    node.form = is_safe() ? Form::plain : Form::logs;
    tree_.for_each_child(variable, [&](Var child) { hand_over(child); });
    send(variable);
    if (tree_.parent(variable) == kNoVar) {
      total_ += node.form == Form::plain ? std::log(node.table[0]) : node.table[0];
    }
  }

  void measure(Node& node) {
    const Range range = range_of(node.table, node.form, budget_);
    node.range = {range.low - range.high, 0};
    total_ += node.shift = range.high;
  }
  void hand_over(Var child) {
    Node& node = nodes_[child];
    rescale(node.table, node.form, nodes_[tree_.parent(child)].form, node.shift, budget_);
  }
  void resend(Var variable) {
    AccurateSum counted_before;
    load_factors(variable, counted_before);
    send(variable);
    hand_over(variable);
  }

  // Copies the logs of the bucket's factors, each less its largest, which goes to `scale`.
  SUMMAX_KERNEL Range load_factors(Var variable, AccurateSum& scale) {
    inputs_.reset(model_.entries_in(tree_.factors(variable)));
    Range product;
    for (const FactorId id : tree_.factors(variable)) {
      const std::span<double> copy = inputs_.add_copy(model_.factor(id));
      const Range range = range_of(copy, Form::logs, budget_);
      for (double& entry : copy) entry -= range.high;
      scale += range.high;
      product.low += range.low - range.high;
    }
    return product;
  }
  void finish_inputs(Var variable) {
    rescale(inputs_.copies(), Form::logs, nodes_[variable].form, 0, budget_);
    const auto message = [&](MessageId id) { return std::span(nodes_[tree_.order()[id]].table); };
    inputs_.add_messages(tree_, tree_.position(variable), message);
  }
  void send(Var variable) {
    finish_inputs(variable);
    nodes_[variable].table = project(nodes_[variable].form, tree_.scope(variable), inputs_.views(),
                                     tree_.separator(variable));
  }
  Buffer<double> project(Form form, Scope joint, std::span<const TableView> inputs, Scope kept) {
    Buffer<double> result = spares_.take(model_.table_size(kept));
    if (form == Form::plain) {
      contractor_.contract(SumProduct{}, joint, inputs, kept, result.data(), budget_);
    } else {
      contractor_.contract_logs(1, joint, inputs, kept, result.data(), budget_);
    }
    return result;
  }

  // The backward step: projects the bucket's belief onto its variable, factors and children.
  void distribute(Var variable) {
    if (model_.states(variable) == 1) return;
    Node& node = nodes_[variable];
    AccurateSum counted_before;
    load_factors(variable, counted_before);
    finish_inputs(variable);
    if (tree_.parent(variable) == kNoVar) {
      node.table[0] = node.form == Form::plain ? 1 / node.table[0] : -node.table[0];
    }
    inputs_.add(tree_.separator(variable), node.table.data());

    children_.clear();
    tree_.for_each_child(variable, [&](Var child) {
      if (schedule_.visited(child)) children_.push_back(child);
    });
    std::ranges::sort(children_, std::greater<>(),
                      [&](Var child) { return std::pair(nodes_[child].table.size(), child); });
    const auto factors = request_.factor_beliefs ? tree_.factors(variable) : std::span<FactorId>();
    if (children_.size() + factors.size() > kMaxDirectProjections) {
      believe(variable, tree_.scope(variable));
    }
    const std::size_t first_child = beliefs_.size();
    for (const Var child : children_) believe(variable, tree_.separator(child));
    const Scope itself = tree_.scope(variable).first(1);
    report(variable, itself, itself, &sums_.marginals[model_.first_state(variable)]);
    for (const FactorId id : factors) report_factor(variable, id);

    for (std::size_t i = 0; i < children_.size(); ++i) {
      Node& child = nodes_[children_[i]];
      divide_into(beliefs_[first_child + i].table.data(), child.table, node.form, budget_);
      rescale(child.table, node.form, child.form, child.shift, budget_);
    }
    for (Belief& belief : beliefs_) spares_.give(belief.table);
    beliefs_.clear();
    spares_.give(node.table);
    tree_.for_each_child(variable, [&](Var child) {
      if (!schedule_.visited(child)) spares_.give(nodes_[child].table);
    });
  }

  // Projects from the smallest recent belief that covers `kept`, since beliefs come largest first.
  Buffer<double> belief_over(Var variable, Scope kept) {
    constexpr std::size_t kRecent = 8;
    const Form form = nodes_[variable].form;
    const auto position = [&](Var other) { return tree_.position(other); };
    for (std::size_t i = beliefs_.size(); i-- > 0;) {
      if (i + kRecent < beliefs_.size()) i = 0;
      const TableView source{beliefs_[i].scope, beliefs_[i].table.data()};
      if (std::ranges::includes(source.scope, kept, {}, position, position)) {
        return project(form, source.scope, {&source, 1}, kept);
      }
    }
    return project(form, tree_.scope(variable), inputs_.views(), kept);
  }
  void believe(Var variable, Scope kept) {
    beliefs_.push_back({kept, belief_over(variable, kept)});
  }

  // Writes the probabilities over `kept` with their axes in the order of `layout`.
  void report(Var variable, Scope kept, Scope layout, double* result) {
    Buffer<double> table = belief_over(variable, kept);
    const Form form = nodes_[variable].form;
    if (form == Form::logs) rescale(table, form, Form::plain, std::ranges::max(table), budget_);
    if (!std::ranges::equal(kept, layout)) {
      const TableView source{kept, table.data()};
      table = project(Form::plain, layout, {&source, 1}, layout);
    }
    const Entries weights(table.data(), std::ssize(table));
    Entries(result, weights.size()) = weights / sum_of(weights.data(), weights.size());
    spares_.give(table);
  }
  void report_factor(Var variable, FactorId id) {
    std::vector<Var> layout(model_.scope(id).begin(), model_.scope(id).end());
    std::erase_if(layout, [&](Var other) { return model_.states(other) == 1; });
    std::vector<Var> kept = layout;
    std::ranges::sort(kept, {}, [&](Var other) { return tree_.position(other); });
    sums_.factor_beliefs[id].resize(model_.table_size(kept));
    report(variable, kept, layout, sums_.factor_beliefs[id].data());
  }

  const Model& model_;
  const SumRequest& request_;
  Budget& budget_;
  BucketPlan tree_;
  SumSchedule schedule_{model_, tree_, buckets_to_visit(), request_.factor_beliefs};
  Contractor contractor_{model_};
  std::vector<Node> nodes_;
  SpareTables spares_;
  AccurateSum total_;
  Sums sums_;
  BucketInputs inputs_;
  std::vector<Var> children_;
  std::vector<Belief> beliefs_;
};

}  // namespace eliminate

}  // namespace summax
