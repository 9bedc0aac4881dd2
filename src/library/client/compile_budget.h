#pragma once

#include <chrono>
#include <cstddef>

#include "client/compiler_process.h"

namespace lanewise::protocol {

// The time and memory that a compiler process may spend on one request.
class CompileBudget {
 public:
  // Reads the settings, and starts counting.
  explicit CompileBudget(const CompilerProcess& process);

  // Returns once the process has replied or ended. Throws a CompileError if it overspends first.
  void wait_for_reply() const;

 private:
  const CompilerProcess& process_;
  std::chrono::duration<double> max_time_;
  std::size_t max_bytes_;
  std::chrono::nanoseconds time_at_start_;
};

}  // namespace lanewise::protocol
