#pragma once

// Where a Python program was when it called CUDA, which the interpreter's own stack does not show.

#include <string>
#include <vector>

#include "cpu/audit/reports.h"

namespace lanewise::cpu::audit {

// Stands at the start of a call of CUDA's API. It takes the interpreter's lock, and so must come
// before any of ours: another thread may hold Python's while it waits for one of those.
class PythonCaller {
 public:
  PythonCaller() {
    if (is_noting_) enter();
  }
  PythonCaller(const PythonCaller&) = delete;
  ~PythonCaller() {
    if (is_noting_) leave();
  }

  // Of the call that this thread is in, innermost first: "function at file:line".
  static std::vector<std::string> calls();
  // The address of something in the interpreter, or null if the process has none.
  static const void* interpreter();

 private:
  LANEWISE_API static void enter();
  LANEWISE_API static void leave();

  const bool is_noting_ = is_on();
};

}  // namespace lanewise::cpu::audit
