// The factored set of optima.
#include "common.hpp"
#include "summax/base/parallel.hpp"
#include "summax/optima/count.hpp"
#include "summax/optima/members.hpp"

namespace summax::bindings {
namespace {

py::object exact_count(const DecisionGraph& graph, Budget& budget) {
  const Natural total = [&] {
    const ReleasedGil release;
    return count(graph, budget);
  }();
  const auto bytes = std::as_bytes(total.limbs());
  return py::type::of(py::int_())
      .attr("from_bytes")(py::bytes(reinterpret_cast<const char*>(bytes.data()), bytes.size()),
                          "little");
}

py::array_t<State> sample(const DecisionGraph& graph, std::size_t draws, std::size_t variables,
                          Budget& budget) {
  py::array_t<State> samples({draws, variables});
  State* states = samples.mutable_data();
  const ReleasedGil release;
  const Sampler sampler(graph);
  const std::size_t chunk = 1 + (std::size_t{1} << 16) / (variables + 1);
  parallel_chunks(budget, draws, chunk, [&](std::size_t begin, std::size_t end) {
    budget.check();
    for (std::size_t draw = begin; draw < end; ++draw) {
      Random random(budget.seed(), draw);
      sampler.draw(random, {states + draw * variables, variables});
    }
  });
  return samples;
}

py::array_t<bool> support(const DecisionGraph& graph, std::size_t variables, std::size_t states) {
  py::array_t<bool> occurs({variables, states});
  bool* cells = occurs.mutable_data();
  std::fill_n(cells, occurs.size(), false);
  for_each_supported(
      graph, [&](Literal literal) { cells[literal.variable * states + literal.state] = true; });
  return occurs;
}

}  // namespace

void bind_optima(py::module_& module) {
  py::class_<Cursor>(module, "Cursor")
      .def("next", [](Cursor& cursor, std::size_t variables) -> py::object {
        py::array_t<State> assignment(static_cast<py::ssize_t>(variables));
        if (!cursor.next({assignment.mutable_data(), variables})) return py::none();
        return assignment;
      });

  py::class_<DecisionGraph> optima(module, "DecisionGraph");
  pickle_arrays(optima);
  optima.def("count", &exact_count)
      .def("log_count", [](const DecisionGraph& graph) { return Sampler(graph).log_count(); })
      .def("contains",
           [](const DecisionGraph& graph, const Array<State>& assignment) {
             return contains(graph, view(assignment));
           })
      .def("sample", &sample)
      .def("support", &support)
      .def(
          "cursor", [](const DecisionGraph& graph) { return Cursor(graph); },
          py::keep_alive<0, 1>());

  py::class_<OptimaResult>(module, "OptimaResult")
      .def_readonly("best", &OptimaResult::best)
      .def_readonly("optima", &OptimaResult::optima);
}

}  // namespace summax::bindings
