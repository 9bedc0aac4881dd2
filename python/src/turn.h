#pragma once

#include <condition_variable>

#include "binding.h"

namespace lanewise::python {

// One thread's use of a CPU stream, from submitting work until it has waited for it. A stream skips
// kernels after a fault and reports it to whoever waits first, so without turns one thread's launch
// could vanish, or raise another's error.
class Turn {
 public:
  Turn() = default;
  ~Turn() { end(); }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;

  // Whether `begin` is likely to wait.
  static bool is_anyones();

  // Call it without the GIL. Ctrl-C ends the wait. `stream` must outlive the turn.
  void begin(const Stream& stream);
  void end() {
    if (stream_) leave();
  }

 private:
  bool may_start() const;
  void leave();

  const Stream* stream_ = nullptr;
  const void* thread_ = nullptr;
  bool has_started_ = false;
  // Until then a newcomer may go first, since waking a thread costs more than a small launch.
  bool is_overdue_ = false;
  std::condition_variable* called_ = nullptr;  // while it sleeps
};

}  // namespace lanewise::python
