// How far a table's entries may be from what their author meant, and the tie rule built on that.
#pragma once

#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>

namespace summax {

// Logs up to this size leave weights about ten digits.
inline constexpr double kLargeEntry = 1e6;

// The leading bits of an entry that can be trusted, which is all but two of its type's. Other
// numbers of bits suit entries that were computed from larger ones.
enum class Precision : std::uint8_t { float16 = 9, float32 = 22, float64 = 51, exact = 255 };

struct Rounding {
  Precision precision = Precision::float64;
  bool from_weights = false;  // a relative error in a weight is an absolute one in its log

  // For any entry no larger than this one.
  [[nodiscard]] double at_most(double entry) const {
    if (precision == Precision::exact) return 0;
    const auto relative =
        std::bit_cast<double>((1023 - static_cast<std::uint64_t>(precision)) << 52);
    return from_weights ? relative + 0x1p-51 * std::abs(entry) : relative * std::abs(entry);
  }
  // A whole number is what its author meant, as long as a double holds all its neighbours too.
  [[nodiscard]] double of(double entry) const {
    const bool whole = precision == Precision::float64 && !from_weights &&
                       std::abs(entry) <= 0x1p53 && entry == std::trunc(entry);
    return whole ? 0 : at_most(entry);
  }
};

// Two assignments tie when their scores differ by no more than the sum of Rounding::of over the
// table entries that one uses and the other does not, or by no more than `absolute` if it is set.
struct TieRule {
  std::optional<double> absolute;
};

// An optimum may take about this many near ties at once, each within TieRule::absolute.
inline constexpr double kStackedTies = 16;

}  // namespace summax
