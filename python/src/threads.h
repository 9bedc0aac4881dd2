#pragma once

// Living beside the interpreter's lock, its signals and its exit.

#include <functional>
#include <memory>

#include "binding.h"

namespace lanewise::python {

// Lets other Python threads run. Unlike nanobind's guard, it survives the interpreter's exit.
class ReleasedGil {
 public:
  ReleasedGil() : state_(PyEval_SaveThread()) {}
  ~ReleasedGil();
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;

 private:
  PyThreadState* state_;
};

// For `def`. The function's parameters and result must not be Python objects.
using WithoutGil = nb::call_guard<ReleasedGil>;

auto without_gil(const auto& function) {
  const ReleasedGil released;
  return function();
}

// Keeps an object alive. Any thread may drop the result at any time: it never waits for the GIL.
std::shared_ptr<const void> keep(nb::handle object);
// At exit. What is dropped from then on is left to the operating system.
void stop_dropping_objects();
// The one that takes signals.
bool is_main_thread();

// While this lives on the main thread, Ctrl-C stops that thread's CPU kernels. It is for a launch
// that runs on the caller because it was expected to be brief. Needs the GIL to be made.
class StopsOnCtrlC {
 public:
  StopsOnCtrlC();
  ~StopsOnCtrlC();
  StopsOnCtrlC(const StopsOnCtrlC&) = delete;
  StopsOnCtrlC& operator=(const StopsOnCtrlC&) = delete;
};

// Each waits as `synchronize` does, but Ctrl-C raises KeyboardInterrupt and stops this thread's CPU
// kernels. Other work goes on, and `in_use` stays alive until it ends.
void wait_for(const Stream& stream, nb::handle in_use = nb::none());
void wait_for(const Device& device);
void wait_for(const Event& event, const Device& device);

}  // namespace lanewise::python
