// Writes UAI and LG text that reads back to the same entries: exactly for LG, and to the last place
// of a weight for UAI. A model that weights cannot express is refused.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <stdexcept>
#include <string>
#include <string_view>

#include "summax/model/model.hpp"

namespace summax {
namespace formats {

void append(std::string& text, auto number, auto... style) {
  std::array<char, 32> digits;
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number, style...).ptr);
}

// Prefers 0.1 to the 0.10000000000000002 that the exponential of its log gives.
inline void append_weight(std::string& text, double entry) {
  const double weight = std::exp(entry);
  const std::size_t start = text.size();
  append(text, weight, std::chars_format::general, 12);
  double rounded = 0;
  std::from_chars(&text[start], text.data() + text.size(), rounded);
  if (rounded == weight || std::abs(std::log(rounded) - entry) <= kEpsilon * std::abs(entry))
    return;
  text.resize(start);
  append(text, weight);
}

// Other programs read weights as doubles, so each must be one, and keep its entry's digits.
inline void require_weights(const Model& model) {
  constexpr double kKeptShare = 1e-9;
  double largest = 0;
  double error = 0;
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    const Factor factor = model.factor(id);
    for (std::size_t index = 0; index < factor.size(); ++index) {
      const double entry = factor[index];
      if (entry == kForbidden) continue;
      const double weight = std::exp(entry);
      if (!std::isnormal(weight)) {
        throw std::invalid_argument("factor " + std::to_string(id) +
                                    " has a weight beyond the range of a double; write LG instead");
      }
      largest = std::max(largest, std::abs(entry));
      error = std::max(error, std::abs(std::log(weight) - entry));
    }
  }
  if (error > kKeptShare * largest) {
    throw std::invalid_argument("the scores are too small to survive as weights; write LG instead");
  }
}

}  // namespace formats

// Hands the text to `sink(std::string_view)` in pieces.
void write_uai(const Model& model, bool logs, auto sink) {
  constexpr std::size_t kPieceBytes = std::size_t{1} << 20;
  if (!logs) formats::require_weights(model);
  std::string text = "MARKOV\n";
  const auto end_word = [&](bool ends_line) {
    text += ends_line ? '\n' : ' ';
    if (text.size() < kPieceBytes) return;
    sink(std::string_view(text));
    text.clear();
  };
  const auto put = [&](std::int64_t number, bool ends_line) {
    formats::append(text, number);
    end_word(ends_line);
  };
  put(model.variable_count(), true);
  for (Var variable = 0; variable < model.variable_count(); ++variable) {
    put(model.states(variable), variable + 1 == model.variable_count());
  }
  put(model.factor_count(), true);
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    const auto scope = model.scope(id);
    put(std::ssize(scope), scope.empty());
    for (const Var variable : scope) put(variable, variable == scope.back());
  }
  for (FactorId id = 0; id < model.factor_count(); ++id) {
    const Factor factor = model.factor(id);
    const std::size_t width = factor.scope.empty() ? 1 : model.states(factor.scope.back());
    text += '\n';
    put(std::ssize(factor.table), true);
    for (std::size_t index = 0; index < factor.size(); ++index) {
      if (logs && factor[index] == kForbidden) {
        text += "-1e999";  // every reader takes this for minus infinity, and toulbar2 misreads -inf
      } else if (logs) {
        formats::append(text, factor[index] + 0.0);  // no "-0"
      } else {
        formats::append_weight(text, factor[index]);
      }
      end_word((index + 1) % width == 0);
    }
  }
  sink(std::string_view(text));
}

}  // namespace summax
