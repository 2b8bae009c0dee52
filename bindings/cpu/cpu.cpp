// Says what the processor can run, before any module that needs it is loaded.
#include <pybind11/pybind11.h>

#include "has_avx2.hpp"

PYBIND11_MODULE(_cpu, module) { module.attr("has_avx2") = has_avx2(); }
