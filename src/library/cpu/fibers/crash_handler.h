#pragma once

#include <csignal>

#include "cpu/os/mapping.h"

namespace lanewise::cpu {

// Called on a thread that has faulted. Returns whether the fault was a kernel's.
using CrashHandler = bool (*)(const siginfo_t& fault, ucontext_t& context);

// Catches the signals of bad accesses and instructions. Those that `handler` declines go to
// whatever handled them before. A later call takes them back from a handler that came since.
void install_crash_handler(CrashHandler handler);

// This one is asked first, about pages that were closed on purpose.
void set_page_handler(CrashHandler handler);
// From now on a later handler may keep the signals for a few milliseconds. That halves the cost of
// a launch.
void look_for_handlers_once_a_tick();

// Lets this thread handle a signal when its stack is full, unless it already can.
class SignalStack {
 public:
  SignalStack();
  ~SignalStack();

 private:
  Mapping pages_;
};

}  // namespace lanewise::cpu
