// Giving up and taking back the GIL, safely even while the interpreter ends.
// During shutdown, Python parks a daemon thread that asks for the GIL with its own saved state.
// pybind11's gil_scoped_acquire may ask with a new state, and that aborts the process.
#pragma once

#include <pybind11/pybind11.h>

#include <utility>

namespace summax::bindings {

namespace py = pybind11;

class ReleasedGil {
 public:
  ReleasedGil() { release(); }
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() { restore(); }

 private:
  friend class HeldGil;

  static void release() { state_ = PyEval_SaveThread(); }
  static void restore() { PyEval_RestoreThread(std::exchange(state_, nullptr)); }

  static inline thread_local PyThreadState* state_ = nullptr;  // null while the GIL is held
};

// For a thread that came from Python, whether or not it has released the GIL.
class HeldGil {
 public:
  HeldGil() {
    if (was_released_) ReleasedGil::restore();
  }
  HeldGil(const HeldGil&) = delete;
  HeldGil& operator=(const HeldGil&) = delete;
  ~HeldGil() {
    if (was_released_) ReleasedGil::release();
  }

 private:
  bool was_released_ = ReleasedGil::state_ != nullptr;
};

using WithoutGil = py::call_guard<ReleasedGil>;

}  // namespace summax::bindings
