// UAI files whose tables are not in the standard order, as pyAgrum and pgmpy write them.
// A file that is surely pyAgrum's is read in its order; a doubtful one, or pgmpy's, is refused.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <stdexcept>
#include <string_view>
#include <unordered_set>
#include <vector>

#include "summax/formats/scanner.hpp"

namespace summax::formats {

// pyAgrum's first variable changes fastest, after any child. Only its comments tell.
class PyAgrumOrder {
 public:
  // `line` is the rest of the line after what the function names, if that is a comment.
  void after_variable_count(std::string_view line) { signed_ = line.find("# nbr Nodes") != kNone; }
  void after_sizes(std::string_view rest) {
    padded_ = rest.starts_with(" \n") || rest.starts_with(" \r");
  }
  void after_scope(std::string_view line, std::size_t arity) {
    const bool indented = line.starts_with("   # ");
    const std::string_view comment = comment_in(line);
    const bool formula = comment.find('|') != kNone || is_keyword(comment.substr(0, 2), "p(");
    indented_ = indented_ && indented;
    any_indented_ = any_indented_ || indented;
    const bool one_word = !comment.empty() && comment.find_first_of(" \t") == kNone;
    named_ = named_ && (one_word || (indented && !comment.empty()));
    child_named_ = child_named_ || (arity > 2 && indented && one_word && !formula);
    formulas_ = formulas_ && (formula || arity < 2);
    if (named_) distinct_ = names_.insert(comment).second && distinct_;
  }
  void after_scopes(Scanner in) {
    in.take_while([](char letter) { return !is_line_end(letter); });
    const std::string_view gap = in.take_while(is_space);
    two_blank_lines_ = std::max(std::ranges::count(gap, '\n'), std::ranges::count(gap, '\r')) == 3;
    padded_ = padded_ && any_indented_ && std::ranges::any_of(kBetweenRows, [&](auto mark) {
                return in.rest().find(mark) != kNone;
              });
  }
  // As in "12 # {2, 0, 1}".
  void after_table_size(const Scanner& in, std::string_view line, Model& model, FactorId id) const {
    if ((line.empty() && !signed_) || model.scope(id).size() < 2) return;
    const std::vector<Var> listed = variables_in(comment_in(line));
    const std::span<Var> scope = model.edit_scope(id);
    if (!std::ranges::is_permutation(listed, scope)) {
      if (signed_) in.fail("pyAgrum wrote this file, but this table lacks its comment '# {...}'");
    } else if (signed_) {
      std::ranges::reverse_copy(listed, scope.begin());
    } else if (!std::ranges::equal(listed | std::views::reverse, scope)) {
      in.fail(
          std::string("the comment is like those by which pyAgrum gives a table another order") +
          kWayOut);
    }
  }

  // For a BAYES file, in which pyAgrum names the child after each scope.
  void order_parents(Model& model) const {
    if (!is_suspected()) return;
    for (FactorId id = 0; id < model.factor_count(); ++id) {
      const std::span<Var> scope = model.edit_scope(id);
      if (scope.size() < 3) continue;
      if (!is_certain()) throw std::invalid_argument(std::string(kLikeNames) + kWayOut);
      std::ranges::reverse(scope.first(scope.size() - 1));
    }
  }

 private:
  static constexpr auto kNone = std::string_view::npos;
  static constexpr std::array kBetweenRows{" \n  ", " \r\n  ", " \r  "};
  static constexpr const char* kLikeNames =
      "scopes are followed by names, as where pyAgrum has written the parents in another order";
  static constexpr const char* kWayOut =
      "; if pyAgrum wrote the file, use from_pyagrum or save the network as BIF, and if not, "
      "delete these comments";

  // Editing may have removed either the layout or the names.
  [[nodiscard]] bool is_suspected() const {
    if (indented_ && (padded_ || two_blank_lines_)) return true;
    return !formulas_ && (named_ || child_named_ || (padded_ && two_blank_lines_));
  }
  [[nodiscard]] bool is_certain() const {
    return indented_ && padded_ && two_blank_lines_ && named_ && distinct_ && !formulas_;
  }

  static std::string_view comment_in(std::string_view line) {
    const std::size_t mark = line.find_first_not_of(" \t");
    if (mark == kNone || line[mark] != '#') return {};
    const std::size_t first = line.find_first_not_of(" \t", mark + 1);
    return first == kNone ? "" : line.substr(first, line.find_last_not_of(" \t") + 1 - first);
  }

  static std::vector<Var> variables_in(std::string_view comment) {
    std::vector<Var> variables;
    if (!comment.starts_with('{') || !comment.ends_with('}')) return variables;
    const char* end = comment.data() + comment.size();
    for (const char* next = comment.data(); next != end; ++next) {
      Var variable = 0;
      const auto [last, error] = std::from_chars(next, end, variable);
      if (error != std::errc()) continue;
      variables.push_back(variable);
      next = last;
    }
    return variables;
  }

  bool signed_ = false;       // by the comment in a MARKOV file's header
  bool named_ = true;         // every scope's comment could be a name
  bool formulas_ = true;      // every conditional table's is like "P(a | b)"
  bool child_named_ = false;  // as by pyAgrum, in some table whose order matters
  bool distinct_ = true;
  bool indented_ = true;  // by three spaces, every one
  bool any_indented_ = false;
  bool padded_ = false;  // the sizes and the indented rows end with a space
  bool two_blank_lines_ = false;
  std::unordered_set<std::string_view> names_;
};

// The most by which a conditional distribution misses 1, if the child changes fastest or slowest.
inline double largest_miss(const Model& model, bool child_slowest, double enough) {
  double miss = 0;
  for (FactorId id = 0; id < model.factor_count() && miss <= enough; ++id) {
    const Factor factor = model.factor(id);
    if (factor.arity() < 2) continue;
    const std::size_t states = model.states(factor.scope.back());
    const std::size_t rows = factor.size() / states;
    for (std::size_t row = 0; row < rows && miss <= enough; ++row) {
      double total = 0;
      for (std::size_t state = 0; state < states; ++state) {
        total += std::exp(factor[child_slowest ? state * rows + row : row * states + state]);
      }
      miss = std::max(miss, std::abs(total - 1));
    }
  }
  return miss;
}

// True if no table changes when its first variable is taken to change fastest.
inline bool reads_the_same_backwards(const Model& model) {
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    const Factor factor = model.factor(id);
    for (std::size_t index = 0; index < factor.size(); ++index) {
      std::size_t mirrored = 0;
      std::size_t rest = index;
      for (const Var variable : factor.scope | std::views::reverse) {
        mirrored = mirrored * model.states(variable) + rest % model.states(variable);
        rest /= model.states(variable);
      }
      if (factor[index] != factor[mirrored]) return false;
    }
  }
  return true;
}

// pgmpy's BAYES files have the child slowest, and leave no mark but their sums and their line ends.
inline void refuse_pgmpy_order(const Model& model, std::string_view text) {
  constexpr double kRounded = 0.02;
  const double miss = largest_miss(model, true, kRounded);
  if (miss > kRounded) return;
  const double explained = 10 * miss + 1e-6;
  const std::string_view body = text.substr(0, text.find_last_not_of(" \t\r\n"));
  const bool laid_out_so =
      std::ranges::count(body, '\n') == 4 + 3 * std::int64_t{model.factor_count()};
  if (largest_miss(model, false, explained) <= explained && !laid_out_so) return;
  if (reads_the_same_backwards(model)) return;
  throw std::invalid_argument(
      "the tables sum to 1 with the child changing slowest, as pgmpy writes them, but in UAI it "
      "changes fastest; use from_pgmpy or save the network as BIF, or to read the file in the "
      "standard order, change BAYES to MARKOV");
}

}  // namespace summax::formats
