#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstddef>
#include <filesystem>
#include <string>
#include "lanewise/export.h"

namespace lanewise::protocol {

// Beside the library: where the compiler is, and what is loaded on demand.
LANEWISE_API const std::filesystem::path& private_folder();

// Tells this build of the library and its compiler from all others.
const std::string& build_identity();

// A running lanewise-compiler. It ends by itself when the socket closes, as when this process dies.
// It is a grandchild, so that a host which waits for its children does not find it.
class CompilerProcess {
 public:
  CompilerProcess();
  ~CompilerProcess();
  CompilerProcess(const CompilerProcess&) = delete;
  CompilerProcess& operator=(const CompilerProcess&) = delete;

  // Before the first request.
  void wait_until_started();

  int socket() const { return socket_; }
  // For a process with no request in progress.
  bool has_ended() const { return wait_until_readable({}); }
  // False if it has neither written nor ended after `patience`, or a signal came first.
  bool wait_until_readable(std::chrono::milliseconds patience) const;
  // Both are 0 once it has ended.
  std::chrono::nanoseconds processor_time() const;
  std::size_t resident_bytes() const;
  // In a forked child: leaves the process to the parent.
  void disown() { id_ = 0; }

 private:
  pid_t starter_ = 0;  // our child, until it has ended
  pid_t id_ = 0;
  int socket_ = -1;
};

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
