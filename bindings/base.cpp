// Budgets, statuses and solutions.
#include <pybind11/native_enum.h>

#include <memory>

#include "common.hpp"
#include "summax/base/budget.hpp"

namespace summax::bindings {
namespace {

// An exception from a signal handler or from `progress` cancels the run and waits in `failures`,
// so that the solver can first hand back its best answer.
std::unique_ptr<Budget> make_budget(double seconds, double bytes, int threads, std::uint64_t seed,
                                    const py::object& progress, const py::list& failures) {
  const auto watch = [progress, failures](const TracePoint& point) {
    const HeldGil gil;
    try {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      if (!progress.is_none()) progress(point.seconds, point.value, point.bound);
      return true;
    } catch (const py::error_already_set& error) {
      failures.attr("append")(error.value());
      return false;
    }
  };
  return std::make_unique<Budget>(Limits{seconds, bytes, threads, seed}, watch);
}

// A named method is one stage.
py::dict statistics_of(const Budget& budget, const std::string& method) {
  py::dict rows;
  for (const StageCounts& row :
       budget.statistics().empty() ? std::vector{budget.totals(method)} : budget.statistics()) {
    rows[py::str(row.name)] =
        py::make_tuple(row.calls, row.work, row.seconds, row.score_gain, row.bound_gain);
  }
  return rows;
}

void translate_limit(std::exception_ptr thrown) {  // NOLINT(performance-unnecessary-value-param)
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const LimitReached& limit) {
    try {
      const py::object type = py::module_::import("summax._errors").attr("LimitReached");
      py::set_error(type, type(limit.what(), py::cast(limit.status).attr("name")));
    } catch (py::error_already_set& interruption) {
      interruption.restore();  // Ctrl-C can land in any Python call
    }
  }
}

}  // namespace

void bind_base(py::module_& module) {
  py::register_local_exception_translator(translate_limit);

  py::native_enum<Status>(module, "Status", "enum.Enum")
      .value("exact", Status::exact)
      .value("converged", Status::converged)
      .value("stalled", Status::stalled)
      .value("iteration_limit", Status::iteration_limit)
      .value("time_limit", Status::time_limit)
      .value("memory_limit", Status::memory_limit)
      .finalize();

  py::class_<Budget>(module, "Budget")
      .def(py::init(&make_budget))
      .def_property_readonly("seconds", &Budget::seconds)
      .def_property_readonly("threads", &Budget::threads)
      .def_property_readonly("seed", &Budget::seed)
      .def_property_readonly("memory_left", &Budget::memory_left)
      .def("expired", &Budget::expired)
      .def("set", [](Budget& budget, const std::string& name,
                     double value) { budget.parameters().set(name, value); })
      .def("spend", &Budget::spend)
      .def("statistics", &statistics_of)
      .def("trace", [](const Budget& budget) {
        py::list points;
        for (const TracePoint& point : budget.trace()) {
          points.append(py::make_tuple(point.seconds, point.value, point.bound));
        }
        return points;
      });

  module.def("parameters", [] {
    py::dict rows;
    for (const auto& [name, row] : Parameter::all())
      rows[py::str(name)] =
          py::make_tuple(row->standard, py::make_tuple(row->lowest, row->highest), row->help);
    return rows;
  });

  py::class_<Solution>(module, "Solution")
      .def_property_readonly("assignment",
                             [](const Solution& solution) { return to_numpy(solution.assignment); })
      .def_readonly("score", &Solution::score)
      .def_readonly("bound", &Solution::bound)
      .def_readonly("status", &Solution::status)
      .def_readonly("iterations", &Solution::iterations);
}

}  // namespace summax::bindings
