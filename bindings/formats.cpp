// The readers and writers of model files.
#include "common.hpp"
#include "summax/formats/bif.hpp"
#include "summax/formats/edge_list.hpp"
#include "summax/formats/uai.hpp"
#include "summax/formats/write_uai.hpp"

namespace summax::bindings {
namespace {

// The graph, each variable's position by name, and each variable's state positions by name.
py::tuple read_named(std::string_view text, Budget& budget) {
  NamedModel named = [&] {
    const ReleasedGil release;
    return read_bif(text, budget);
  }();
  const py::dict variables;
  const py::dict states;
  py::dict own;
  std::span<const std::string_view> held;
  for (Var variable = 0; variable < named.model.variable_count(); ++variable) {
    // Neighbours often have the same states, and no such dict is ever changed.
    const auto names = named.model.row(named.states, variable);
    if (!std::ranges::equal(names, std::exchange(held, names))) {
      own = py::dict();
      for (std::size_t state = 0; state < names.size(); ++state) own[py::str(names[state])] = state;
    }
    variables[py::str(named.variables[variable])] = variable;
    states[py::int_(variable)] = own;
  }
  return py::make_tuple(std::move(named.model), variables, states);
}

void write_pieces(const Model& model, bool logs, const py::function& write) {
  const ReleasedGil release;
  write_uai(model, logs, [&](std::string_view piece) {
    const HeldGil gil;
    if (PyErr_CheckSignals() != 0) throw py::error_already_set();
    write(py::bytes(piece));
  });
}

std::string weights_text(const Array<double>& entries) {
  std::string text;
  for (const double entry : view(entries)) {
    if (!text.empty()) text += ", ";
    formats::append_weight(text, entry);
  }
  return text;
}

}  // namespace

void bind_formats(py::module_& module) {
  module.def("read_uai", py::overload_cast<std::string_view, bool, Budget&>(&read_uai),
             WithoutGil());
  module.def("read_maxcut", &read_maxcut, WithoutGil());
  module.def("read_ising", &read_ising, WithoutGil());
  module.def("read_bif", &read_named);
  module.def("write_uai", &write_pieces);
  module.def("require_weights", &formats::require_weights, WithoutGil());
  module.def("weights_text", &weights_text);
}

}  // namespace summax::bindings
