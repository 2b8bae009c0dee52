// Giving up and taking back the GIL, safely even while the interpreter ends.
// Python then ends each daemon thread that asks for the GIL by unwinding its stack, which aborts
// the process at the first destructor. Such a thread sleeps here instead, as it does from
// Python 3.14.
#pragma once

#include <pybind11/pybind11.h>

#include <chrono>
#include <thread>
#include <utility>

namespace summax::bindings {

namespace py = pybind11;

// `step` calls Python's C interface, so only the end of the thread can unwind it.
template <class Step>
[[gnu::noinline]] void sleep_if_ended(Step step) {
  struct Guard {
    bool returned = false;
    ~Guard() {
      while (!returned) std::this_thread::sleep_for(std::chrono::hours(1));
    }
  } guard;
  step();
  guard.returned = true;
}

class ReleasedGil {
 public:
  ReleasedGil() { release(); }
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;
  ~ReleasedGil() { restore(); }

 private:
  friend class HeldGil;

  static void release() { state_ = PyEval_SaveThread(); }
  static void restore() {
    sleep_if_ended([] { PyEval_RestoreThread(std::exchange(state_, nullptr)); });
  }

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

// Calls Python from within the engine. Any Python code may give up the GIL and ask for it again.
template <class... Arguments>
py::object call_back(const py::handle& function, Arguments&&... arguments) {
  const py::tuple packed = py::make_tuple(std::forward<Arguments>(arguments)...);
  PyObject* result = nullptr;
  sleep_if_ended([&] { result = PyObject_Call(function.ptr(), packed.ptr(), nullptr); });
  if (result == nullptr) throw py::error_already_set();
  return py::reinterpret_steal<py::object>(result);
}

}  // namespace summax::bindings
