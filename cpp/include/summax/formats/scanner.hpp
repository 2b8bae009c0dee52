// A cursor over a model file's text, and the numbers that every format shares.
// It never reads past the text, and each refusal is a std::invalid_argument that names its line.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <stdexcept>
#include <string>
#include <string_view>

#include "summax/model/model.hpp"

namespace summax::formats {

// Decimals are taken as exact, so only their conversion to doubles widens a tie.
inline constexpr Rounding kDecimalLogs{Precision::float64, false};
inline constexpr Rounding kDecimalWeights{Precision::float64, true};

constexpr bool is_space(char letter) {
  return letter == ' ' || static_cast<unsigned char>(letter - '\t') < 5;
}
constexpr bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }

inline bool is_keyword(std::string_view word, std::string_view lower_case) {
  return std::ranges::equal(word, lower_case, [](char given, char expected) {
    return (given | ('a' - 'A')) == expected;
  });
}

// A word from the file, made short and safe to print.
inline std::string quoted(std::string_view word) {
  std::size_t length = std::min<std::size_t>(word.size(), 40);
  while (length < word.size() && (word[length] & 0xc0) == 0x80) ++length;  // a whole UTF-8 letter
  std::string shown(word.substr(0, length));
  std::ranges::replace_if(shown, [](unsigned char letter) { return letter < ' '; }, '?');
  const bool misleads = shown.find("\xc2\xa0") != std::string::npos;
  return "'" + shown + (length < word.size() ? "...'" : "'") +
         (misleads ? " (which holds a no-break space)" : "");
}

class Scanner {
 public:
  explicit Scanner(std::string_view text)
      : start_(text.data()), next_(start_), end_(start_ + text.size()) {
    if (text.starts_with("\xef\xbb\xbf")) next_ += 3;
  }

  [[nodiscard]] std::string_view rest() const { return {next_, end_}; }
  [[nodiscard]] bool at_end() const { return next_ == end_; }
  [[nodiscard]] char peek() const { return at_end() ? '\0' : *next_; }
  void advance(std::size_t letters) { next_ += letters; }
  std::string_view take_while(auto test) {
    const char* first = next_;
    while (next_ != end_ && test(*next_)) ++next_;
    return {first, next_};
  }
  std::string_view take_word() {
    return take_while([](char letter) { return !is_space(letter); });
  }
  void skip_spaces() {
    take_while([](char letter) { return is_space(letter); });
  }
  void skip_blanks() {
    take_while([](char letter) { return is_space(letter) && !is_line_end(letter); });
  }
  std::string_view skip_line() {
    return take_while([](char letter) { return !is_line_end(letter); });
  }

  [[noreturn]] void fail(const std::string& cause) const {
    const char* place = next_;
    while (at_end() && place != start_ && is_space(place[-1])) --place;
    std::size_t line = 1;
    for (const char* letter = start_; letter != place; ++letter) {
      line += *letter == '\n' || (*letter == '\r' && (letter + 1 == end_ || letter[1] != '\n'));
    }
    throw std::invalid_argument("line " + std::to_string(line) + ": " + cause);
  }
  [[noreturn]] void expected(std::string_view what) const {
    const auto word = Scanner(*this).take_word();
    const std::string found = at_end()       ? "the end of the file"
                              : word.empty() ? "the end of the line"
                                             : quoted(word);
    fail("expected " + std::string(what) + ", but found " + found);
  }
  // Gives the line to a refusal from the model.
  decltype(auto) located(auto step) const try {
    return step();
  } catch (const std::invalid_argument& refusal) {
    fail(refusal.what());
  }

  // Each number starts at the cursor. It stops at a space, the end, or a letter of `stops`.
  std::int64_t integer(std::string_view what, std::int64_t low, std::int64_t high,
                       std::string_view stops = {}) {
    std::int64_t value = 0;
    const auto [last, error] = std::from_chars(after_plus(), end_, value);
    if (error != std::errc() || !stops_at(last, stops) || value < low || value > high) {
      expected(std::string(what) +
               (low == high ? ", which is " : ", from " + std::to_string(low) + " to ") +
               std::to_string(high));
    }
    next_ = last;
    return value;
  }

  // A finite number, or where `may_forbid`, -inf or a number too far below zero for a double.
  double real(std::string_view what, bool may_forbid, std::string_view stops = {}) {
    double value = 0;
    const auto [last, error] = std::from_chars(after_plus(), end_, value);
    if (error == std::errc::invalid_argument || !stops_at(last, stops)) expected(what);
    const bool overflows = error != std::errc() && !(log_in_parts(last) < 0);
    if (overflows) value = peek() == '-' ? kForbidden : kInfinity;
    if (!Model::is_valid_entry(value) || (value == kForbidden && !may_forbid)) {
      expected(std::string(what) + " within 1e290 of zero");
    }
    if (std::abs(value) >= 0x1p53 && value != kForbidden) require_exact(value, last);
    next_ = last;
    return value;
  }

  // The log of a weight, which may itself lie beyond the range of a double.
  double log_of_weight(std::string_view stops = {}) {
    double weight = 0;
    const auto [last, error] = std::from_chars(after_plus(), end_, weight);
    if (error == std::errc::invalid_argument || !stops_at(last, stops)) expected("a weight");
    double value = kForbidden;
    if (std::isnormal(weight) && weight > 0) {
      value = std::log(weight);
    } else if (weight != 0 || error != std::errc()) {
      value = log_in_parts(last);
      if (peek() == '-' || !std::isfinite(value)) expected("a finite weight that is not negative");
    }
    next_ = last;
    return value;
  }

 private:
  [[nodiscard]] const char* after_plus() const {
    return next_ + (peek() == '+' && !rest().starts_with("+-") ? 1 : 0);
  }
  [[nodiscard]] bool stops_at(const char* place, std::string_view stops) const {
    return place == end_ || is_space(*place) || std::ranges::count(stops, *place) > 0;
  }
  // Rounding a whole number would make different costs equal.
  void require_exact(double value, const char* last) const {
    std::string_view digits(next_, last);
    digits.remove_prefix(digits.find_first_not_of("+-0"));
    if (digits.find_first_of(".eE") != std::string_view::npos) return;
    std::array<char, 300> held;
    char* end =
        std::to_chars(held.begin(), held.end(), std::abs(value), std::chars_format::fixed, 0).ptr;
    if (digits == std::string_view(held.begin(), end)) return;
    fail("a double cannot hold the whole number " + quoted(digits) +
         "; add '.0' to have it rounded");
  }
  // The log of the magnitude of the number before `last`, by digits and exponent, or NaN.
  [[nodiscard]] double log_in_parts(const char* last) const {
    double digits = std::numeric_limits<double>::quiet_NaN();
    double exponent = 0;
    const char* mark = std::from_chars(after_plus(), last, digits, std::chars_format::fixed).ptr;
    if (mark != last) {
      exponent = std::numeric_limits<double>::quiet_NaN();
      std::from_chars(mark + (mark[1] == '+' ? 2 : 1), last, exponent);
    }
    const double value = std::log(std::abs(digits)) + exponent * std::numbers::ln10;
    return std::abs(value) <= kMaxMagnitude ? value : std::numeric_limits<double>::quiet_NaN();
  }

  const char* start_;
  const char* next_;
  const char* end_;
};

}  // namespace summax::formats
