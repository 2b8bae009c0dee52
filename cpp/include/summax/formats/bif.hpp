// Reads the Bayesian Interchange Format.
// Every variable ends with one complete table, over its parents and then itself, and no variable is
// its own ancestor. Rows are kept as written, whether or not they sum to 1.
#pragma once

#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "summax/base/budget.hpp"
#include "summax/formats/bif_scanner.hpp"

namespace summax {

// The names point into the text that was read.
struct NamedModel {
  Model model;
  std::vector<std::string_view> variables;
  std::vector<std::string_view> states;  // a variable's start at model.first_state
};

namespace formats {

class BifReader {
 public:
  BifReader(std::string_view text, Budget& budget) : in_(text), budget_(budget) {}

  NamedModel read() && {
    std::vector<BifScanner> early;  // tables that come before one of their variables
    bool any_network = false;
    while (!in_.at_word().at_end()) {
      if (++blocks_ % 256 == 0) budget_.check();
      if (in_.accept(';') || in_.accept_prose()) continue;
      if (in_.accept_keyword("variable")) {
        read_variable();
      } else if (in_.accept_keyword("probability")) {
        const BifScanner start = in_;
        if (read_scope()) {
          read_table();
        } else {
          early.push_back(start);
          skip_block([] { return false; });
        }
      } else if (in_.accept_keyword("network")) {
        skip_network();
        any_network = true;
      } else {
        in_.expected("'network', 'variable' or 'probability'");
      }
    }
    if (!any_network && variables_.empty() && early.empty()) in_.expected("a network");
    const BifScanner end = in_;
    for (const BifScanner& start : early) {
      in_ = start;
      if (!read_scope()) in_.fail("variable " + quoted(unknown_) + " is never declared");
      read_table();
    }
    in_ = end;
    require_network();
    return {std::move(model_), std::move(variables_), std::move(states_)};
  }

 private:
  static constexpr FactorId kNoTable = -1;
  static constexpr State kFewStates = 16;  // searching this many beats hashing
  using Positions = std::unordered_map<std::string_view, std::int32_t>;

  [[nodiscard]] std::string named(Var variable) const {
    return "variable " + quoted(variables_[variable]);
  }

  void skip_block(auto ends_early) {
    while (!in_.accept('{')) in_.skip_word("'{'");
    while (!in_.accept('}') && !ends_early()) {
      if (!in_.accept_property()) in_.skip_word("'}'");
    }
  }

  // Its closing brace may be missing.
  void skip_network() {
    skip_block([&] {
      BifScanner ahead = in_;
      return (ahead.accept_keyword("variable") || ahead.accept_keyword("probability")) &&
             !ahead.accept('}');
    });
  }

  std::string_view noted(std::string_view name) {
    if (!BifScanner::is_one_word(name)) longest_phrase_ = std::max(longest_phrase_, name.size());
    return name;
  }

  void read_variable() {
    const Var variable = model_.variable_count();
    variables_.push_back(noted(in_.name_before_block("a variable's name")));
    if (!positions_.emplace(variables_.back(), variable).second) {
      in_.fail(named(variable) + " is declared twice");
    }
    tables_.push_back(kNoTable);
    in_.require('{');
    while (in_.accept_property()) continue;
    if (!in_.accept_keyword("type") || !in_.accept_keyword("discrete")) {
      in_.expected("'type discrete'");
    }
    read_states(variable);
    in_.accept(';');
    while (in_.accept_property()) continue;
    in_.require('}');
  }

  void read_states(Var variable) {
    in_.require('[');
    const auto size = in_.at_word().integer("a number of states", 1, kMaxStates, "]");
    in_.require(']');
    in_.require('{');
    in_.located([&] { model_.add_variable(size); });
    const std::size_t first = states_.size();
    for (const std::string_view name : in_.names_in_block(size)) states_.push_back(noted(name));
    if (std::cmp_not_equal(states_.size() - first, size)) {
      in_.fail(named(variable) + " declares " + std::to_string(size) + " states but lists " +
               std::to_string(states_.size() - first));
    }
    for (State state = 0; state < size; ++state) {
      const std::string_view name = states_[first + state];
      if (size > kFewStates) many_states_[variable].emplace(name, state);
      if (find_state(variable, name) != state) {
        in_.fail(named(variable) + " has two states named " + quoted(name));
      }
    }
  }

  [[nodiscard]] State find_state(Var variable, std::string_view name) const {
    if (model_.states(variable) > kFewStates) {
      const Positions& positions = many_states_.at(variable);
      const auto found = positions.find(name);
      return found == positions.end() ? kNoState : found->second;
    }
    for (State state = 0; state < model_.states(variable); ++state) {
      if (states_[model_.first_state(variable) + state] == name) return state;
    }
    return kNoState;
  }

  // Leaves the parents and then the child in `scope_`. False at a name that is not yet declared.
  bool read_scope() {
    scope_.clear();
    in_.require('(');
    do {
      const std::string_view name =
          in_.known_name("a variable's name", longest_phrase_,
                         [&](auto text) { return positions_.contains(text); });
      const auto found = positions_.find(name);
      if (found == positions_.end()) {
        unknown_ = name;
        return false;
      }
      if (std::ssize(scope_) == kMaxArity) in_.fail("a factor has at most 64 variables");
      if (std::ranges::count(scope_, found->second) != 0) {
        in_.fail(named(found->second) + " is twice in one table");
      }
      scope_.push_back(found->second);
      if (scope_.size() == 1) in_.accept('|');
    } while (!in_.accept(')'));
    std::rotate(scope_.begin(), scope_.begin() + 1, scope_.end());
    return true;
  }

  void read_table() {
    const Var child = scope_.back();
    if (tables_[child] != kNoTable) in_.fail(named(child) + " has two tables");
    tables_[child] = model_.factor_count();
    const std::size_t size = in_.located([&] { return model_.checked_table_size(scope_); });
    budget_.require(model_.bytes() + static_cast<double>(size) * sizeof(double));
    const std::span<double> table = model_.new_factor(scope_, kDecimalWeights);
    const std::size_t width = model_.states(child);
    given_.assign(size / width, false);
    default_row_.clear();
    in_.require('{');
    while (!in_.accept('}')) {
      if (in_.accept('(')) {
        const std::size_t row = read_row_label();
        claim(row);
        read_weights(table.subspan(row * width, width), 1);
      } else if (in_.accept_keyword("table")) {
        for (std::size_t row = 0; row < given_.size(); ++row) claim(row);
        read_weights(table, given_.size());
      } else if (default_row_.empty() && in_.accept_keyword("default")) {
        default_row_.resize(width);
        read_weights(default_row_, 1);
      } else if (!in_.accept_property()) {
        in_.expected("a row, 'table', one 'default' or '}'");
      }
    }
    for (std::size_t row = 0; row < given_.size(); ++row) {
      if (given_[row]) continue;
      if (default_row_.empty()) in_.fail(named(child) + " has no row " + row_label(row));
      std::ranges::copy(default_row_, &table[row * width]);
    }
  }

  std::size_t read_row_label() {
    std::size_t row = 0;
    for (const Var parent : std::span(scope_).first(scope_.size() - 1)) {
      const std::string_view name =
          in_.known_name("a parent's state", longest_phrase_,
                         [&](auto text) { return find_state(parent, text) != kNoState; });
      const State state = find_state(parent, name);
      if (state == kNoState) in_.fail(named(parent) + " has no state " + quoted(name));
      row = row * model_.states(parent) + state;
    }
    in_.require(')');
    return row;
  }

  [[nodiscard]] std::string row_label(std::size_t row) const {
    std::string label;
    for (auto parent = scope_.rbegin() + 1; parent != scope_.rend(); ++parent) {
      const auto state = states_[model_.first_state(*parent) + row % model_.states(*parent)];
      label.insert(0, quoted(state) + (label.empty() ? "" : ", "));
      row /= model_.states(*parent);
    }
    return "(" + label + ")";
  }

  void claim(std::size_t row) {
    if (given_[row]) in_.fail(named(scope_.back()) + " has two rows " + row_label(row));
    given_[row] = true;
  }

  // In the file the child changes slowest.
  void read_weights(std::span<double> table, std::size_t rows) {
    const std::size_t width = table.size() / rows;
    for (std::size_t state = 0; state < width; ++state) {
      for (std::size_t row = 0; row < rows; ++row) {
        table[row * width + state] = in_.at_word().log_of_weight(",;/}");
      }
    }
    if (!in_.accept(';') && in_.peek() != '}' && in_.peek() != '(') in_.expected("';'");
  }

  // Peels off variables that have no children left. Whatever stays is in a cycle or above one.
  void require_network() const {
    std::vector<Var> children(tables_.size(), 0);
    const auto parents = [&](Var child) {
      const auto scope = model_.scope(tables_[child]);
      return scope.first(scope.size() - 1);
    };
    for (Var variable = 0; variable < model_.variable_count(); ++variable) {
      if (tables_[variable] == kNoTable) in_.fail(named(variable) + " has no probability block");
      for (const Var parent : parents(variable)) ++children[parent];
    }
    std::vector<Var> peeled = numbers_below(children.size());
    std::erase_if(peeled, [&](Var variable) { return children[variable] > 0; });
    for (std::size_t next = 0; next < peeled.size(); ++next) {
      for (const Var parent : parents(peeled[next])) {
        if (--children[parent] == 0) peeled.push_back(parent);
      }
    }
    if (peeled.size() < children.size()) {
      const auto stuck = std::ranges::max_element(children) - children.begin();
      in_.fail("the network has a cycle at or below " + named(static_cast<Var>(stuck)));
    }
  }

  BifScanner in_;
  Budget& budget_;
  std::size_t blocks_ = 0;
  Model model_;
  std::vector<std::string_view> variables_;
  std::vector<std::string_view> states_;
  Positions positions_;
  std::size_t longest_phrase_ = 0;  // of the names that are more than one word
  std::unordered_map<Var, Positions> many_states_;
  std::vector<FactorId> tables_;  // each variable's own
  // The block being read.
  std::vector<Var> scope_;
  std::string_view unknown_;
  std::vector<bool> given_;
  std::vector<double> default_row_;
};

}  // namespace formats

inline NamedModel read_bif(std::string_view text, Budget& budget) {
  return formats::BifReader(text, budget).read();
}

}  // namespace summax
