// Marginal MAP.
#include <vector>

#include "common.hpp"
#include "map.hpp"
#include "summax/marginal_map/automatic.hpp"
#include "summax/solve/named_marginal_map.hpp"

namespace summax::bindings {
namespace {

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

MarginalMapResult automatic(const Model& model, Query query, Budget& budget) {
  return marginal_map(model, query, solve_map, budget);
}

}  // namespace

void bind_marginal_map(py::module_& module) {
  py::class_<MarginalMapResult>(module, "MarginalMapResult")
      .def_readonly("solution", &MarginalMapResult::solution)
      .def_readonly("score_exact", &MarginalMapResult::score_exact)
      .def_property_readonly(
          "beliefs", [](const MarginalMapResult& result) { return to_numpy(result.beliefs); });

  module.def("automatic", with_query(automatic));
  module.def("by_messages", with_query(marginal_map_by_messages));
  module.def("by_em", with_query(marginal_map_by_em));
  module.def("by_elimination", with_query(marginal_map_by_elimination));
}

}  // namespace summax::bindings
