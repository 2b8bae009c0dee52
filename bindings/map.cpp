// find_map and all_optima.
#include "map.hpp"

#include "common.hpp"
#include "summax/solve/map.hpp"
#include "summax/solve/named.hpp"

namespace summax::bindings {

Solution solve_map(const Model& model, double work, Budget& budget) {
  return find_map_within(model, work, budget);
}

void bind_map(py::module_& module) {
  using Ties = std::optional<double>;
  module.def(
      "find_map", [](const Model& model, Budget& budget) { return find_map(model, budget); },
      WithoutGil());
  module.def(
      "all_optima",
      [](const Model& model, Ties tolerance, Budget& budget) {
        return all_optima(model, budget, {tolerance});
      },
      WithoutGil());
  module.def(
      "eliminate",
      [](const Model& model, bool all, Ties tolerance, Budget& budget) {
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
