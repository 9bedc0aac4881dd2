#pragma once

#include <span>

#include "core/matmul_request.h"
#include "core/pack_arguments.h"

namespace lanewise::core {

// What takes a stream's work while it is recorded. The work has been checked.
class Recorder {
 public:
  virtual void add_launch(const Kernel& kernel, const LaunchConfig& config,
                          std::span<const std::byte> packed, const References& references) = 0;
  virtual void add_copy(const AnyBuffer& to, const AnyBuffer& from) = 0;
  virtual void add_fill(const AnyBuffer& to, std::span<const std::byte> pattern) = 0;
  virtual void add_matmul(const matmul::BoundRequest& product) = 0;

 protected:
  ~Recorder() = default;
};

// Checks a launch as far as it can be without compiling, and adds it.
void record_launch(Recorder& recorder, const Kernel& kernel, const LaunchConfig& config,
                   Kernel::Arguments arguments);

// While it lives, what this thread gives `stream` goes to `recorder`.
class Diversion {
 public:
  Diversion(const StreamState& stream, Recorder& recorder);
  ~Diversion() { innermost = outer_; }
  Diversion(const Diversion&) = delete;
  Diversion& operator=(const Diversion&) = delete;

  // Null unless this thread is recording the stream.
  static Recorder* recorder_for(const StreamState& stream) {
    for (const Diversion* diversion = innermost; diversion; diversion = diversion->outer_) {
      if (&diversion->stream_ == &stream) return &diversion->recorder_;
    }
    return nullptr;
  }

  // Each throws a UsageError if this thread is recording the stream, or one of the device's.
  static void forbid(const StreamState& stream, const char* action);
  static void forbid(const DeviceState& device, const char* action);

 private:
  static inline thread_local const Diversion* innermost = nullptr;

  const StreamState& stream_;
  Recorder& recorder_;
  const Diversion* outer_;
};

}  // namespace lanewise::core
