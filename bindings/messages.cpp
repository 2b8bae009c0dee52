// The message engine.
#include <pybind11/native_enum.h>

#include "common.hpp"
#include "summax/messages/engine.hpp"

namespace summax::bindings {
namespace {

MessageResult run(const Model& model, const Array<std::uint8_t>& maximised,
                  const MessageOptions& options, Budget& budget) {
  if (maximised.size() != 0 && maximised.size() != model.variable_count()) {
    throw py::value_error("maximised needs one flag for each variable");
  }
  const ReleasedGil release;
  return pass_messages(model, view(maximised), options, budget);
}

}  // namespace

void bind_messages(py::module_& module) {
  py::native_enum<Rule>(module, "Rule", "enum.Enum")
      .value("sum_product", Rule::sum_product)
      .value("max_product", Rule::max_product)
      .value("hybrid", Rule::hybrid)
      .value("mixed_product", Rule::mixed_product)
      .finalize();

  py::class_<MessageOptions>(module, "MessageOptions")
      .def(py::init<>())
      .def_readwrite("rule", &MessageOptions::rule)
      .def_readwrite("reweighted", &MessageOptions::reweighted)
      .def_readwrite("max_iterations", &MessageOptions::max_iterations)
      .def_readwrite("tolerance", &MessageOptions::tolerance)
      .def_readwrite("damping", &MessageOptions::damping)
      .def_readwrite("restarts", &MessageOptions::restarts)
      .def_readwrite("decode", &MessageOptions::decode);

  py::class_<MessageResult>(module, "MessageResult")
      .def_readonly("solution", &MessageResult::solution)
      .def_property_readonly("beliefs",
                             [](const MessageResult& result) { return to_numpy(result.beliefs); })
      .def_readonly("log_partition", &MessageResult::log_partition)
      .def_readonly("bound", &MessageResult::bound);

  module.def("pass_messages", &run);
}

}  // namespace summax::bindings
