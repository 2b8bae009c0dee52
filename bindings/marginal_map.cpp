// The named methods of marginal MAP.
#include "query.hpp"
#include "summax/solve/named_marginal_map.hpp"

namespace summax::bindings {

void bind_marginal_map(py::module_& module) {
  py::class_<MarginalMapResult>(module, "MarginalMapResult")
      .def_readonly("solution", &MarginalMapResult::solution)
      .def_readonly("score_exact", &MarginalMapResult::score_exact)
      .def_property_readonly(
          "beliefs", [](const MarginalMapResult& result) { return to_numpy(result.beliefs); });

  module.def("by_messages", with_query(marginal_map_by_messages));
  module.def("by_em", with_query(marginal_map_by_em));
  module.def("by_elimination", with_query(marginal_map_by_elimination));
}

}  // namespace summax::bindings
