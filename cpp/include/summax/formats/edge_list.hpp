// Reads max-cut and Ising files, which hold one weighted edge a line.
// Vertices have two states. A file numbers them from 1, unless it names a vertex 0.
#pragma once

#include <array>
#include <cctype>
#include <optional>
#include <string_view>

#include "summax/base/budget.hpp"
#include "summax/formats/scanner.hpp"

namespace summax {
namespace formats {

class EdgeListReader {
 public:
  EdgeListReader(std::string_view text, Budget& budget) : in_(text), budget_(budget) {}

  // "n m", then m edges, which all have a weight or all weigh 1. An assignment scores its cut.
  Model read_maxcut() && {
    next_line();
    const std::int64_t edges = read_header();
    bool weighted = true;
    for (std::int64_t read = 0; read < edges; ++read) {
      if (!next_line()) in_.expected(std::to_string(edges) + " edges, not " + std::to_string(read));
      const Ends ends = read_ends();
      if (read == 0) weighted = !at_line_end();
      const double weight = weighted ? read_weight() : 1;
      if (ends[0] == ends[1] && weight != 0) {
        in_.fail("a loop is in no cut; if this is the diagonal of a QUBO, the file is not max-cut");
      }
      end_line();
      if (ends[0] != ends[1]) add(ends, {0, weight, weight, 0});
    }
    if (next_line()) in_.expected("the end of the file after " + std::to_string(edges) + " edges");
    return finish();
  }

  // Perhaps "n m", then couplings "i j J" and fields "i i h". The energy is the sum of J s_i s_j
  // and h s_i, and state 0 is spin -1.
  Model read_ising() && {
    if (!next_line()) in_.expected("a line 'i j J'");
    const std::int64_t declared = at_header() ? read_header() : 0;
    std::int64_t couplings = 0;
    while (next_line()) {
      const Ends ends = read_ends();
      const double weight = read_weight();
      end_line();
      if (ends[0] == ends[1]) {
        add(std::span(ends).first(1), {weight, -weight});
      } else {
        add(ends, {-weight, weight, weight, -weight});
        ++couplings;
      }
    }
    // Writers disagree on whether the count includes the fields.
    if (vertices_ && declared != couplings && declared != model_.factor_count()) {
      in_.fail("the first line declares " + std::to_string(declared) +
               " lines 'i j J', but there are " + std::to_string(model_.factor_count()));
    }
    return finish();
  }

 private:
  using Ends = std::array<Var, 2>;

  bool next_line() {
    for (in_.skip_spaces(); in_.peek() == '#'; in_.skip_spaces()) in_.skip_line();
    return !in_.at_end();
  }
  Scanner& field() {
    in_.skip_blanks();
    return in_;
  }
  bool at_line_end() { return field().at_end() || in_.peek() == '#' || is_line_end(in_.peek()); }
  void end_line() {
    if (!at_line_end()) in_.expected("the end of the line");
  }
  // Some headers end with a label, as in "800 19176 J".
  bool at_label() {
    const std::string_view word =
        Scanner(field()).take_while([](unsigned char letter) { return std::isalpha(letter); });
    return !word.empty() && !is_keyword(word, "inf") && !is_keyword(word, "infinity") &&
           !is_keyword(word, "nan");
  }

  bool at_header() {
    const Scanner start = in_;
    for (int word = 0; word < 2; ++word) {
      field().take_while([](char letter) { return !is_space(letter) && letter != '#'; });
    }
    const bool header = at_line_end() || at_label();
    in_ = start;
    return header;
  }
  // Returns the number of edges.
  std::int64_t read_header() {
    vertices_ = field().integer("the number of vertices", 0, kMaxVariables);
    const auto edges = field().integer("the number of edges", 0, kMaxFactors, "#");
    if (at_label()) in_.skip_line();
    end_line();
    return edges;
  }

  Ends read_ends() {
    const std::int64_t most = vertices_.value_or(kMaxVariables);
    Ends ends{};
    for (Var& end : ends) {
      end = static_cast<Var>(field().integer("a vertex", 0, most, "#"));
      first_ = std::min(first_, end);
      last_ = std::max(last_, end);
    }
    if (last_ - first_ >= most) {
      in_.fail("there are " + std::to_string(most) + " vertices, so they cannot run from " +
               std::to_string(first_) + " to " + std::to_string(last_));
    }
    return ends;
  }
  double read_weight() { return field().real("an edge's weight", false, "#"); }

  void add(std::span<const Var> scope, std::initializer_list<double> entries) {
    if (model_.factor_count() % (1 << 16) == 0) budget_.check();
    const Model::TableId table = model_.new_table(entries.size());
    std::ranges::copy(entries, model_.entries(table, entries.size()).begin());
    model_.attach(scope, table, kDecimalLogs);
  }

  // Variables come last, so that a damaged file is refused before its header costs any memory.
  Model finish() {
    const std::int64_t variables = vertices_.value_or(last_ + 1 - first_);
    budget_.require(static_cast<double>(variables) * 2 * sizeof(Var));
    for (std::int64_t added = 0; added < variables; ++added) model_.add_variable(2);
    for (FactorId id = 0; id < model_.factor_count(); ++id) {
      for (Var& variable : model_.edit_scope(id)) variable -= first_;
    }
    return std::move(model_);
  }

  Scanner in_;
  Budget& budget_;
  Model model_;
  std::optional<std::int64_t> vertices_;  // as the header declares
  Var first_ = 1;
  Var last_ = 0;
};

}  // namespace formats

inline Model read_maxcut(std::string_view text, Budget& budget) {
  return formats::EdgeListReader(text, budget).read_maxcut();
}

inline Model read_ising(std::string_view text, Budget& budget) {
  return formats::EdgeListReader(text, budget).read_ising();
}

}  // namespace summax
