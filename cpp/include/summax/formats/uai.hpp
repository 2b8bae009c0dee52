// Reads the UAI format, and LG, which is UAI with natural logs as entries.
// Nothing is allocated for a count that the rest of the text is too short to honour.
#pragma once

#include <exception>
#include <string_view>
#include <vector>

#include "summax/base/parallel.hpp"
#include "summax/formats/uai_dialects.hpp"

namespace summax {
namespace formats {

class UaiReader {
 public:
  UaiReader(std::string_view text, bool logs, Budget& budget)
      : text_(text), in_(text), logs_(logs), budget_(budget) {}

  Model read() && {
    read_kind();
    read_variables();
    read_scopes();
    read_tables();
    if (bayes_ && !logs_) {
      pyagrum_.order_parents(model_);
      refuse_pgmpy_order(model_, text_);
    }
    return std::move(model_);
  }

 private:
  // A stretch of the tables' text. Words are numbered from the first table's entry count.
  struct Piece {
    Scanner in;
    std::size_t first_word;
  };
  static constexpr std::size_t kPieceBytes = std::size_t{1} << 16;
  static constexpr std::size_t kCheckInterval = std::size_t{1} << 16;

  static Scanner& at_word(Scanner& in) {
    for (in.skip_spaces(); in.peek() == '#' || at_c_comment(in); in.skip_spaces()) in.skip_line();
    return in;
  }
  static bool at_c_comment(const Scanner& in) { return in.peek() == 'c' || in.peek() == 'C'; }

  // The rest of the line, if that is a comment.
  static std::string_view comment_after(Scanner in) {
    Scanner ahead = in;
    ahead.skip_blanks();
    return ahead.peek() == '#' ? in.skip_line() : "";
  }

  void require_room(std::size_t words, const char* what) {
    if (words > in_.rest().size() / 2) {
      const std::string count = std::to_string(words);
      in_.advance(in_.rest().size());
      in_.fail("the file ends too soon to hold the " + count + " " + what + " that it declares");
    }
  }

  void read_kind() {
    Scanner after = at_word(in_);
    const auto word = after.take_word();
    bayes_ = is_keyword(word, "bayes");
    if (!is_keyword(word, "markov") && !bayes_) in_.expected("MARKOV or BAYES");
    in_ = after;
  }

  void read_variables() {
    const auto count = at_word(in_).integer("the number of variables", 0, kMaxVariables);
    pyagrum_.after_variable_count(comment_after(in_));
    require_room(count, "variables");
    for (std::int64_t variable = 0; variable < count; ++variable) {
      const auto states = at_word(in_).integer("a variable's number of states", 1, kMaxStates);
      in_.located([&] { model_.add_variable(states); });
    }
    pyagrum_.after_sizes(in_.rest());
  }

  // Tables lie end to end in the model, so a factor can be attached before its table exists.
  void read_scopes() {
    const auto count = at_word(in_).integer("the number of factors", 0, kMaxFactors);
    require_room(count, "factors");
    model_.reserve(count, 2 * count, 0);
    table_words_.reserve(count + 1);
    const std::int64_t variables = model_.variable_count();
    std::vector<Var> scope;
    for (std::int64_t factor = 0; factor < count; ++factor) {
      if (factor % kCheckInterval == 0) budget_.check();
      scope.resize(at_word(in_).integer("a factor's arity", 0, std::min(kMaxArity, variables)));
      for (Var& variable : scope) {
        variable = static_cast<Var>(at_word(in_).integer("a variable", 0, variables - 1));
      }
      pyagrum_.after_scope(comment_after(in_), scope.size());
      in_.located([&] {
        const std::size_t size = model_.checked_table_size(scope);
        model_.attach(scope, table_words_.back() - factor, logs_ ? kDecimalLogs : kDecimalWeights);
        table_words_.push_back(table_words_.back() + 1 + size);
      });
    }
    pyagrum_.after_scopes(in_);
  }

  void read_tables() {
    const std::size_t entries = table_words_.back() - model_.factor_count();
    require_room(entries, "table entries");
    budget_.require(static_cast<double>(entries) * sizeof(double));
    entries_ = model_.entries(model_.new_table(entries), entries);

    std::vector<Piece> pieces = split();
    std::vector<std::exception_ptr> faults(pieces.size());
    parallel_for(budget_, pieces.size(), [&](std::size_t index) {
      const bool last = index + 1 == pieces.size();
      try {
        read_piece(pieces[index], last ? table_words_.back() : pieces[index + 1].first_word);
      } catch (const std::invalid_argument&) {
        faults[index] = std::current_exception();
      }
    });
    for (const std::exception_ptr& fault : faults) {
      if (fault) std::rethrow_exception(fault);
    }
    read_end(pieces.back().in);
  }

  // Some files end with lines of zeros, which say that there is no evidence and no query. Any other
  // number shows that a count was wrong.
  static void read_end(Scanner in) {
    in.skip_blanks();
    const bool own_line = is_line_end(in.peek()) || in.peek() == '#' || at_c_comment(in);
    while (!at_word(in).at_end()) {
      Scanner after = in;
      if (!own_line || after.take_word() != "0") {
        in.expected("the end of the file after the last table");
      }
      in = after;
    }
  }

  // Counting words is far quicker than converting them, and lets each thread know its place.
  std::vector<Piece> split() {
    std::vector<Piece> pieces{{in_, 0}};
    const std::string_view text = in_.rest();
    if (budget_.threads() == 1 || text.size() < 2 * kPieceBytes) return pieces;
    for (const char comment : {'c', 'C', '#'}) {
      if (text.find(comment) != std::string_view::npos) return pieces;
    }
    while (pieces.back().in.rest().size() > 2 * kPieceBytes) {
      Piece next = pieces.back();
      const char* first = next.in.rest().data();
      next.in.advance(kPieceBytes);
      next.in.take_word();
      next.first_word += count_words({first, next.in.rest().data()});
      if (next.first_word >= table_words_.back()) break;
      pieces.push_back(next);
    }
    return pieces;
  }

  // `text` starts with a space.
  static std::uint32_t count_words(std::string_view text) {
    std::uint32_t words = 0;
    for (std::size_t place = 1; place < text.size(); ++place) {
      words +=
          static_cast<int>(is_space(text[place - 1])) > static_cast<int>(is_space(text[place]));
    }
    return words;
  }

  void read_piece(Piece& piece, std::size_t end_word) {
    Scanner in = piece.in;
    std::size_t word = piece.first_word;
    std::size_t factor = std::ranges::upper_bound(table_words_, word) - table_words_.begin() - 1;
    for (; word < end_word; ++factor) {
      if (word == table_words_[factor]) {
        const auto size = static_cast<std::int64_t>(table_words_[factor + 1] - word - 1);
        at_word(in).integer("the size of a table", size, size);
        pyagrum_.after_table_size(in, comment_after(in), model_, static_cast<FactorId>(factor));
        ++word;
      }
      for (const auto stop = std::min(end_word, table_words_[factor + 1]); word < stop; ++word) {
        const std::size_t entry = word - factor - 1;
        if (entry % kCheckInterval == 0) budget_.check();
        entries_[entry] = logs_ ? at_word(in).real("a log", true) : at_word(in).log_of_weight();
      }
    }
    piece.in = in;
  }

  std::string_view text_;
  Scanner in_;
  bool logs_;
  bool bayes_ = false;
  PyAgrumOrder pyagrum_;
  Budget& budget_;
  Model model_;
  std::vector<std::size_t> table_words_{0};  // where each table starts, and the last one ends
  std::span<double> entries_;
};

}  // namespace formats

inline Model read_uai(std::string_view text, bool logs, Budget& budget) {
  return formats::UaiReader(text, logs, budget).read();
}

inline Model read_uai(std::string_view text, bool logs) {
  Budget budget;
  return read_uai(text, logs, budget);
}

}  // namespace summax
