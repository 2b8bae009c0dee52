// The named methods of MAP.
#include "common.hpp"
#include "summax/solve/named.hpp"

namespace summax::bindings {

void bind_map(py::module_& module) {
  py::class_<Incumbent<Map>>(module, "Incumbent")
      .def(py::init(
               [](const Model& model, Budget& budget) { return Incumbent(Map(model), budget); }),
           py::keep_alive<1, 2>(), py::keep_alive<1, 3>())
      .def_property_readonly("solution", &Incumbent<Map>::solution)
      .def("offer",
           [](Incumbent<Map>& best, const Array<State>& states) {
             best.offer({view(states).begin(), view(states).end()});
           })
      .def("at_most", [](Incumbent<Map>& best, double bound) { best.at_most({bound}); })
      .def("prove", &Incumbent<Map>::prove)
      .def("take", &Incumbent<Map>::take);
  module.def(
      "eliminate",
      [](const Model& model, bool all, std::optional<double> tolerance, Budget& budget) {
        return maximise_by_elimination(model, Goal{all, {tolerance}}, budget);
      },
      WithoutGil());
  module.def(
      "mplp",
      [](const Model& model, Budget& budget, std::int64_t max_iterations, double tolerance) {
        return find_map_by_mplp(model, {max_iterations, tolerance}, budget);
      },
      "graph"_a, "budget"_a, "max_iterations"_a = MplpOptions{}.max_iterations,
      "tolerance"_a = MplpOptions{}.tolerance, WithoutGil());
}

}  // namespace summax::bindings
