// Parameters that send a small model down the routes of a large one.
#pragma once

#include "summax/base/budget.hpp"
#include "summax/base/random.hpp"

namespace summax::testing {

inline Limits limits_with(std::initializer_list<std::pair<const char*, double>> settings,
                          int threads = 1) {
  Limits limits{.threads = threads};
  for (const auto& [name, value] : settings) limits.parameters.set(name, value);
  return limits;
}

// Of the many routes, those that need no elimination.
inline Limits without_elimination(int threads = 1) {
  return limits_with({{"quick_elimination", 0}, {"elimination", 0}, {"simplification", 0}},
                     threads);
}

// Turns off a random set of stages, and takes some other parameters to an end of their range.
inline Limits drawn_limits(std::uint64_t seed) {
  Random random(seed, 3);
  Limits limits{.threads = 1 + static_cast<int>(seed % 2), .seed = seed};
  const double off = random.uniform(0, 0.7);
  for (const auto& [name, row] : Parameter::all()) {
    const bool is_switch = row->is_switch;
    if (random.uniform() < (is_switch ? off + 0.3 * name.ends_with("elimination") : 0.4))
      limits.parameters.set(std::string(name),
                            is_switch || random.below(2) == 0 ? row->lowest : row->highest);
  }
  // Few and short rounds, since a run without its stages may never end in a proof.
  for (const std::string question : {"rounds", "marginal"}) {
    limits.parameters.set(question + ".first_work", seed % 3 == 0 ? 1e2 : 2e3);
    limits.parameters.set(question + ".largest_work", 1e5);
  }
  limits.parameters.set("marginal.work_per_variable", 0);
  return limits;
}

}  // namespace summax::testing
