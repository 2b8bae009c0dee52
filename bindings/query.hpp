// Queries of marginal MAP, as they come from Python.
#pragma once

#include "common.hpp"
#include "summax/marginal_map/query.hpp"

namespace summax::bindings {

// Gives `solve` a signature that takes the query as an array, and runs it without the GIL.
template <class... Options>
auto with_query(MarginalMapResult (*solve)(const Model&, Query, Options...)) {
  return [solve](const Model& model, const Array<std::uint8_t>& query, Options... options) {
    if (query.size() != model.variable_count()) {
      throw py::value_error("the query needs one flag for each variable");
    }
    const ReleasedGil release;
    return solve(model, view(query), options...);
  };
}

}  // namespace summax::bindings
