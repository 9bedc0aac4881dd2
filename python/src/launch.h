#pragma once

// The path of a launch from Python, which is kept free of Python code and of nanobind's dispatch.

#include "arguments.h"

namespace lanewise::python {

// What a call says, in either spelling.
struct Call {
  // (grid, block, args, shared_mem=0, stream=None), as CuPy has it.
  static Call with_tuple(nb::handle positional, nb::handle keywords);
  // (grid, block, *args) or (config, *args), perhaps after a stream. `args` may be in one tuple.
  static Call spread(const Kernel& kernel, nb::handle positional, nb::handle keywords);

  LaunchConfig config;
  nb::handle stream;
  Arguments arguments;
};

// Submits it, or adds it to the graph that is being recorded.
void launch(const KernelWithOwners& kernel, Call& call, Owners more_owners = {});

// Python's Launch.
struct LaunchWithArrays {
  Launch launch;
  Device device;
  KeptOwners owners;
};

// Raises the exception in flight as nanobind would have.
void raise_current_exception() noexcept;

// The `__call__` of a class whose instances hold a `T`.
template <class T, void (*Run)(nb::handle self, T& object, Call& call)>
PyObject* call_slot(PyObject* self, PyObject* positional, PyObject* keywords) noexcept {
  try {
    if (!nb::inst_ready(self)) throw UsageError("the kernel has not been initialised");
    Call call = Call::with_tuple(positional, keywords);
    Run(self, *nb::inst_ptr<T>(self), call);
    return nb::none().release().ptr();
  } catch (...) {
    raise_current_exception();
    return nullptr;
  }
}

}  // namespace lanewise::python
