// Iterated Cutset Conditioning with its schedules, grid recognition, and RPM's inner loops.
#include "summax/icc/icc.hpp"

#include <tuple>

#include "common.hpp"
#include "summax/model/swamping.hpp"
#include "summax/papers/rpm_strips.hpp"

namespace summax::bindings {
namespace {

// Asks Python for the rounds. `start(originals, neighbours)` returns a function from the last
// round's table sizes to the next round.
class CallbackSchedule : public icc::Schedule {
 public:
  explicit CallbackSchedule(py::object start) : start_(std::move(start)) {}

  icc::Round first(const icc::Component& component) override {
    const HeldGil gil;
    py::list neighbours;
    for (Var variable = 0; variable < component.size(); ++variable) {
      py::list others;
      for (const Var other : component.neighbours[variable]) others.append(other);
      neighbours.append(others);
    }
    advance_ = start_(to_numpy(component.originals), neighbours);
    return next(component, {});
  }

  icc::Round next(const icc::Component& /*component*/,
                  std::span<const icc::Table> tables) override {
    using Positions = std::optional<std::vector<icc::TableId>>;
    const HeldGil gil;
    py::list sizes;
    for (const icc::Table& table : tables) sizes.append(table.size());
    icc::Round round;
    for (const py::handle window : advance_(sizes)) {
      auto [variables, previous, links] =
          window.cast<std::tuple<std::vector<Var>, Positions, Positions>>();
      round.push_back({std::move(variables), std::move(previous), std::move(links)});
    }
    return round;
  }

 private:
  py::object start_;
  py::object advance_;
};

py::tuple solve(const Model& model, icc::Schedule& schedule, Budget& budget,
                std::optional<double> tie_tolerance) {
  icc::Result result;
  {
    const ReleasedGil release;
    result = icc::solve(model, schedule, budget, {tie_tolerance});
  }
  py::list steps;
  for (const icc::Step& step : result.steps) {
    steps.append(py::make_tuple(step.window, step.tables, step.rows, step.largest, step.seconds));
  }
  return py::make_tuple(OptimaResult{std::move(result.best), std::move(result.optima)}, steps);
}

// Each factor of a binary, pairwise model as (its two variables, a 2x2 table, that table's
// rounding). The table repeats along a missing or one-state end, which is kNoVar and comes last.
py::tuple binary_tables(const Model& model) {
  const py::ssize_t count = model.factor_count();
  py::array_t<Var> ends({count, py::ssize_t{2}});
  py::array_t<double> tables({count, py::ssize_t{4}});
  py::array_t<double> rounding({count, py::ssize_t{4}});
  for (FactorId id = 0; id < count; ++id) {
    const Factor factor = model.factor(id);
    std::array<Var, 2> free{kNoVar, kNoVar};
    std::size_t found = 0;
    for (const Var variable : factor.scope) {
      if (model.states(variable) > 1) free.at(found++) = variable;
    }
    std::ranges::copy(free, ends.mutable_data(id));
    for (std::size_t index = 0; index < 4; ++index) {
      const double entry = factor[index >> (2 - found)];
      tables.mutable_data(id)[index] = entry;
      rounding.mutable_data(id)[index] = entry == kForbidden ? 0 : factor.rounding.of(entry);
    }
  }
  return py::make_tuple(ends, tables, rounding);
}

py::array_t<bool> sweep_strips(const Array<rpm::Cost>& costs, const Array<bool>& labels,
                               bool columns, int offset) {
  py::array_t<bool> swept({labels.shape(0), labels.shape(1)}, labels.data());
  rpm::Strips(view(costs), labels.shape(0), labels.shape(1), columns)
      .sweep(swept.mutable_data(), offset);
  return swept;
}

}  // namespace

void bind_icc(py::module_& module) {
  py::class_<Grid>(module, "Grid")
      .def_readonly("height", &Grid::height)
      .def_readonly("width", &Grid::width)
      .def_property_readonly("cells", [](const Grid& grid) { return to_numpy(grid.cells); });
  module.def("find_grid", &find_grid, WithoutGil());

  using Owned = std::unique_ptr<icc::Schedule>;
  const py::class_<icc::Schedule> opaque(module, "Schedule");
  module.def("default_schedule", &icc::default_schedule, WithoutGil());
  module.def("graph_schedule", []() -> Owned { return std::make_unique<icc::GraphSchedule>(); });
  module.def("grid_schedule", [](const Grid& grid, bool skip) -> Owned {
    return std::make_unique<icc::GridSchedule>(grid, skip);
  });
  module.def("callback_schedule", [](const py::object& start) -> Owned {
    return std::make_unique<CallbackSchedule>(start);
  });
  module.def("solve", &solve);

  module.def("binary_tables", &binary_tables);
  module.def("is_only_rounding", py::overload_cast<const Model&, double, double>(&is_only_rounding),
             WithoutGil());
  module.def("sweep_strips", &sweep_strips);
}

}  // namespace summax::bindings
