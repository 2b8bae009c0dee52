// What "auto" does for each question. They are compiled together, since they call each other.
#include "query.hpp"
#include "summax/solve/marginal_map.hpp"

namespace summax::bindings {

void bind_automatic(py::module_& module) {
  module.def(
      "find_map", [](const Model& model, Budget& budget) { return find_map(model, budget); },
      WithoutGil());
  module.def(
      "all_optima",
      [](const Model& model, std::optional<double> tolerance, Budget& budget) {
        return all_optima(model, budget, {tolerance});
      },
      WithoutGil());
  module.def("marginal_map", with_query(marginal_map));
}

}  // namespace summax::bindings
