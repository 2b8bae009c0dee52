// What the binding files share: array conversions, pickling and the list of areas.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <cstring>
#include <span>
#include <string_view>

#include "gil.hpp"

namespace summax::bindings {

using namespace py::literals;

template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast>;

template <class T>
std::span<const T> view(const Array<T>& array) {
  return {array.data(), static_cast<std::size_t>(array.size())};
}

template <class Range>
auto to_numpy(const Range& range) {
  return py::array_t<typename Range::value_type>(std::ssize(range), range.data());
}

// Pickles a class that shows its arrays through visit_arrays, as their raw bytes.
template <class T>
void pickle_arrays(py::class_<T>& type) {
  // Python's own way for protocols 0 and 1 aborts the process, and that for 2 suits them too.
  type.def("__reduce_ex__", [](const py::object& self, int /*protocol*/) {
    return py::module_::import("builtins").attr("object").attr("__reduce_ex__")(self, 2);
  });
  type.def(py::pickle(
      [](T& object) {
        py::list state;
        object.visit_arrays([&](const auto& array) {
          state.append(py::bytes(reinterpret_cast<const char*>(array.data()),
                                 array.size() * sizeof(array[0])));
        });
        return state;
      },
      [](const py::list& state) {
        T object;
        std::size_t next = 0;
        object.visit_arrays([&](auto& array) {
          const auto bytes = state[next++].cast<std::string_view>();
          array.resize(bytes.size() / sizeof(array[0]));
          if (!array.empty()) std::memcpy(array.data(), bytes.data(), bytes.size());
        });
        return object;
      }));
}

void bind_base(py::module_& module);
void bind_model(py::module_& module);
void bind_formats(py::module_& module);
void bind_messages(py::module_& module);
void bind_eliminate(py::module_& module);
void bind_optima(py::module_& module);
void bind_icc(py::module_& module);
void bind_map(py::module_& module);
void bind_marginal_map(py::module_& module);
void bind_automatic(py::module_& module);

}  // namespace summax::bindings
