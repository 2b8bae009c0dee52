// The words of the Bayesian Interchange Format: names, punctuation, comments and properties.
// Commas count as spaces, since writers disagree on where they go.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "summax/formats/scanner.hpp"

namespace summax::formats {

class BifScanner : public Scanner {
 public:
  using Scanner::Scanner;

  BifScanner& at_word() {
    while (true) {
      take_while([](char letter) { return is_space(letter) || letter == ','; });
      if (!at_comment()) return *this;
      if (rest()[1] == '/') {
        skip_line();
      } else {
        const std::size_t close = rest().find("*/", 2);
        if (close == std::string_view::npos) fail("a comment is never closed");
        advance(close + 2);
      }
    }
  }

  bool accept(char mark) {
    if (at_word().peek() != mark) return false;
    advance(1);
    return true;
  }
  void require(char mark) {
    if (!accept(mark)) expected(quoted({&mark, 1}));
  }
  bool accept_keyword(std::string_view keyword) {
    BifScanner after = at_word();
    if (!is_keyword(rest().substr(0, 1), keyword.substr(0, 1))) return false;  // the usual case
    if (!is_keyword(after.bare_word(), keyword)) return false;
    *this = after;
    return true;
  }

  std::string_view name(std::string_view what) {
    if (accept('"')) {
      const std::string_view word = take_to_quote();
      if (peek() != '"') fail("a quotation mark is never closed");
      advance(1);
      return word;
    }
    const std::string_view word = bare_word();
    if (word.empty()) expected(what);
    return word;
  }

  // Passes a word or a mark, but no brace.
  void skip_word(std::string_view what) {
    const bool mark = std::string_view("()[];|").find(at_word().peek()) != std::string_view::npos;
    mark ? advance(1) : static_cast<void>(name(what));
  }

  // Many writers leave out the quotation marks of a name that holds spaces or brackets. This reads
  // one that a '{' follows.
  std::string_view name_before_block(std::string_view what) {
    if (at_word().peek() == '"') return name(what);
    const std::string_view text = take_to_brace();
    if (text.empty()) expected(what);
    return text;
  }
  // The names up to and past a '}', of which there should be `count`. Spaces part them if that
  // gives as many, and otherwise commas do, or only the commas outside brackets.
  std::vector<std::string_view> names_in_block(std::size_t count) {
    const BifScanner start = *this;
    std::vector<std::string_view> names;
    names.reserve(count);
    while (true) {
      const bool in_quotes = at_word().peek() == '"';
      const std::string_view word = in_quotes ? name("a name") : bare_word();
      if (!in_quotes && word.empty()) break;
      names.push_back(word);
    }
    if (peek() == '}' && names.size() == count) {
      advance(1);
      return names;
    }
    for (const bool nested : {false, true}) {
      *this = start;
      names.clear();
      while (!accept('}'))
        names.push_back(peek() == '"' ? name("a name") : name_before_comma(nested));
      if (names.size() == count) break;
    }
    return names;
  }
  // The longest name here, of at most `longest` letters, that `is_known`; or else the next word.
  std::string_view known_name(std::string_view what, std::size_t longest, auto is_known) {
    if (longest == 0) return name(what);
    const std::string_view text = at_word().rest();
    for (std::size_t size = std::min(longest, text.size()); size > 0; --size) {
      const bool ends = size == text.size() || kEndsWord[static_cast<unsigned char>(text[size])];
      if (!ends || !is_known(text.substr(0, size))) continue;
      advance(size);
      return text.substr(0, size);
    }
    return name(what);
  }
  static bool is_one_word(std::string_view text) {
    return std::ranges::none_of(text, [](unsigned char letter) { return kEndsWord[letter]; });
  }

  // Passes a line of prose: one that is like no part of a block, whole, misspelt or cut short.
  bool accept_prose() {
    BifScanner after = at_word();
    if (std::string_view("(0123456789.").find(peek()) != std::string_view::npos) return false;
    const std::string_view word = after.bare_word();
    const auto block = std::ranges::find_if(
        kBlocks, [&](auto keyword) { return is_keyword(word, keyword.substr(0, word.size())); });
    const bool keyword = block != kBlocks.end() && block->size() == word.size();
    after.skip_blanks();
    if (keyword && after.peek() == '(' && *block == "probability") return false;
    if (keyword && after.peek() == '"' && after.accept('"')) after.take_to_quote();
    const std::string_view rest = after.take_to_brace();
    if (after.at_word().peek() == '{' || after.peek() == '}' || rest.ends_with(';')) return false;
    if (block != kBlocks.end() && after.at_end()) return false;
    if (keyword && (*block == "network" ? after.ends_network_name(rest.empty()) : rest.empty()))
      return false;
    *this = after;
    return true;
  }

  // A property is free text up to a semicolon outside quotation marks.
  bool accept_property() {
    if (!accept_keyword("property")) return false;
    BifScanner after = *this;
    bool inside = false;
    after.take_while([&](char letter) {
      inside = !is_line_end(letter) && inside != (letter == '"');
      return inside || letter != ';';
    });
    if (after.at_end()) fail("a property has no closing ';'");
    after.advance(1);
    *this = after;
    return true;
  }

 private:
  static constexpr std::array<std::string_view, 3> kBlocks{"network", "variable", "probability"};
  static constexpr auto kEndsWord = [] {
    std::array<bool, 256> ends{};
    for (const char letter : std::string_view(" \t\n\v\f\r{}()[],;|\"/")) ends[letter] = true;
    return ends;
  }();

  [[nodiscard]] bool at_comment() const {
    return peek() == '/' && (rest().starts_with("//") || rest().starts_with("/*"));
  }
  // True if the lines up to a brace go on with a network's name, and head no other block. Brackets
  // show a probability block, even a misspelt one, unless they are on the name's first line.
  [[nodiscard]] bool ends_network_name(bool first_line) const {
    BifScanner ahead = *this;
    for (; !ahead.at_word().at_end() && ahead.peek() != '{'; first_line = false) {
      if (ahead.peek() == '}' || ahead.accept_keyword("variable") ||
          ahead.accept_keyword("network"))
        return false;
      const bool may_bracket = !ahead.accept_keyword("probability") && first_line;
      if (ahead.accept('"')) ahead.take_to_quote();
      if (ahead.take_to_brace().find('(') != std::string_view::npos && !may_bracket) return false;
    }
    return !ahead.at_end();
  }
  std::string_view take_to_quote() {
    return take_while([](char letter) { return letter != '"' && !is_line_end(letter); });
  }
  // Up to a letter that `ends` it or a comment, without the spaces before that.
  std::string_view take_to(auto ends) {
    const char* first = rest().data();
    const char* last = first;
    for (; !at_end() && !at_comment() && !ends(peek()); advance(1)) {
      if (!is_space(peek())) last = rest().data() + 1;
    }
    return {first, last};
  }
  std::string_view take_to_brace() {
    const std::string_view text =
        take_to([](char letter) { return letter == '{' || letter == '}' || is_line_end(letter); });
    return text.substr(0, text.find_last_not_of(", \t") + 1);
  }
  std::string_view name_before_comma(bool nested) {
    int depth = 0;
    const std::string_view text = take_to([&](char letter) {
      if (nested)
        depth +=
            (letter == '(' || letter == '[' ? 1 : 0) - (letter == ')' || letter == ']' ? 1 : 0);
      return letter == '{' || letter == '}' || is_line_end(letter) || (letter == ',' && depth <= 0);
    });
    if (text.empty()) expected("a state's name or '}'");
    return text;
  }
  std::string_view bare_word() {
    const char* first = rest().data();
    while (true) {
      take_while([](unsigned char letter) { return !kEndsWord[letter]; });
      if (peek() != '/' || at_comment()) return {first, rest().data()};
      advance(1);
    }
  }
};

}  // namespace summax::formats
