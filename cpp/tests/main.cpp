// Runs every test, or those whose names hold the first argument.
#include <cstring>
#include <iostream>

#include "check.hpp"

int main(int count, char** arguments) {
  int passed = 0;
  int failed = 0;
  for (const auto& test : summax::testing::tests()) {
    if (count > 1 && std::strstr(test.name, arguments[1]) == nullptr) continue;
    try {
      test.run();
      ++passed;
    } catch (const std::exception& error) {
      std::cout << test.name << ": " << error.what() << '\n';
      ++failed;
    }
  }
  std::cout << passed << " passed, " << failed << " failed\n";
  return failed == 0 && passed > 0 ? 0 : 1;
}
