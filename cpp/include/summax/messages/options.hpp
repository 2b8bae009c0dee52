// What a caller asks of the message engine, and what it gets back.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "summax/base/lists.hpp"
#include "summax/base/types.hpp"

namespace summax {

enum class Rule : std::uint8_t {
  sum_product,
  max_product,
  hybrid,        // Jiang, Rai and Daume (2011): the sender's type picks the operator
  mixed_product  // Liu and Ihler (2013): as hybrid, but max to sum is a sum over the best states
};

struct MessageOptions {
  Rule rule = Rule::sum_product;
  bool reweighted = false;
  std::int64_t max_iterations = 500;  // of each start
  // Converged once no log message moves by more than this times (1 + its size); 0 never stops.
  double tolerance = 1e-6;
  // The share of its old value that a log message keeps. Unset, it is 0 for 50 sweeps and 0.1 for
  // 100 more, as in Liu and Ihler's experiments, and then 0.5.
  std::optional<double> damping;
  // Random starts after the first, which is uniform, or for mixed-product sum-product's result.
  int restarts = 0;
  // Scores each start's assignment, and so picks the best. The default is Model::score.
  std::function<double(const Assignment&)> score;
  // Sees the assignment after `first_preview` sweeps, and then after each fourfold as many, so that
  // a deadline finds something scored. Max-product's own looks go to `score` instead.
  std::function<void(const Assignment&)> preview;
  std::int64_t first_preview = 16;
  bool decode = true;  // false leaves the assignment empty
  bool factor_beliefs = false;
};

struct MessageResult {
  // The assignment covers every variable, and the iterations every start. "exact" means that the
  // rule's own question is solved: the MAP if all is maximised, the beliefs and log Z if nothing.
  Solution solution;
  std::vector<double> beliefs;        // by Model::first_state; each variable's sum to 1
  Lists<double> factor_beliefs;       // by factor, laid out as its table
  double log_partition = kForbidden;  // the Bethe or TRW estimate, where nothing is maximised
  double bound = kInfinity;           // on log Z, where nothing is maximised
};

}  // namespace summax
