// The test registry: TEST(name) { CHECK(condition); }
#pragma once

#include <algorithm>
#include <cmath>
#include <source_location>
#include <stdexcept>
#include <string>
#include <vector>

namespace summax::testing {

struct Test {
  const char* name;
  void (*run)();
};

inline std::vector<Test>& tests() {
  static std::vector<Test> all;
  return all;
}

inline void check(bool holds, const char* condition,
                  std::source_location place = std::source_location::current()) {
  if (holds) return;
  throw std::runtime_error(std::string(place.file_name()) + ":" + std::to_string(place.line()) +
                           ": " + condition);
}

inline bool near(double first, double second, double tolerance = 1e-9) {
  return first == second || std::abs(first - second) <= tolerance;
}

// What an exact sum may be off by.
inline double rounding_at(double value) {
  return std::isfinite(value) ? 1e-9 + 4e-15 * std::abs(value) : 0;
}

}  // namespace summax::testing

#define CHECK(...) ::summax::testing::check(static_cast<bool>(__VA_ARGS__), #__VA_ARGS__)
#define TEST(name)                                                                   \
  static void name();                                                                \
  static const auto name##_entry =                                                   \
      ::summax::testing::tests().emplace_back(::summax::testing::Test{#name, name}); \
  static void name()
