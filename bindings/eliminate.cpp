// Exact log Z and marginals.
#include "common.hpp"
#include "summax/solve/sums.hpp"

namespace summax::bindings {

void bind_eliminate(py::module_& module) {
  py::class_<SumResult>(module, "SumResult")
      .def_readonly("log_partition", &SumResult::log_partition)
      .def_readonly("doubt", &SumResult::doubt)
      .def_property_readonly("marginals",
                             [](const SumResult& result) { return to_numpy(result.marginals); })
      .def_property_readonly(
          "order", [](const SumResult& result) { return to_numpy(result.order.variables); })
      .def_property_readonly("work",
                             [](const SumResult& result) { return result.order.cost.work; });

  module.def("exact_sum", [](const Model& model, bool marginals, const Array<std::uint8_t>& wanted,
                             const Array<Var>& hint, double accepted_work, double max_work,
                             Budget& budget) {
    const SumOptions options{{marginals, view(wanted)}, max_work, {view(hint), accepted_work}};
    const ReleasedGil release;
    return exact_sum(model, options, budget);
  });
}

}  // namespace summax::bindings
