#pragma once

#include <cstdint>
#include <functional>

#include "lanewise/export.h"

namespace lanewise {

/// The thread in whose name work is submitted, and to which a CPU kernel's fault is reported.
class LANEWISE_API Submitter {
 public:
  /// This thread, or the one that it is acting for.
  static Submitter current();

  /// Calls `function`, in which this thread launches and waits in that one's name.
  void act_for(const std::function<void()>& function) const;

  /// Stops the CPU kernels that are running in its name. Each ends with a DeviceError, as if it had
  /// faulted. Any thread or signal handler may call this.
  void stop_kernels() const noexcept;

  bool operator==(const Submitter&) const = default;

 private:
  explicit Submitter(std::uint64_t id) : id_(id) {}

  std::uint64_t id_;
};

}  // namespace lanewise
