#pragma once

#include "cpu/os/mapping.h"
#include "lanewise/submitter.h"

namespace lanewise::cpu {

// While this lives, a launch can be stopped. That makes its code unexecutable, so each thread
// faults at a place where it holds no lock, and no kernel has to test a flag.
class Stoppable {
 public:
  Stoppable(const Mapping& code, Submitter owner);
  // For a child of the launch that this thread is running.
  explicit Stoppable(const Mapping& code);
  ~Stoppable();
  Stoppable(const Stoppable&) = delete;
  Stoppable& operator=(const Stoppable&) = delete;

  // A signal handler may call this.
  static void stop(Submitter owner) noexcept;
  static bool is_stopped_code(const void* address);

  struct Slot;

 private:
  Slot* slot_ = nullptr;  // null if too many launches are running
};

}  // namespace lanewise::cpu
