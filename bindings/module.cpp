// The extension module, built once for each instruction set, with one submodule an area.
#include "common.hpp"

PYBIND11_MODULE(SUMMAX_MODULE, module) {
  using namespace summax::bindings;
  const auto add = [&](const char* name, void (*bind)(py::module_&)) {
    py::module_ area = module.def_submodule(name);
    bind(area);
  };
  add("base", bind_base);
  add("model", bind_model);
  add("formats", bind_formats);
  add("messages", bind_messages);
  add("eliminate", bind_eliminate);
  add("optima", bind_optima);
  add("icc", bind_icc);
  add("map", bind_map);
  add("marginal_map", bind_marginal_map);
  add("automatic", bind_automatic);
}
