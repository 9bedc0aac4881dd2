#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

namespace lanewise::cli {

// Keeps what kernels print, again on every run, out of the result.
class MutedOutput {
 public:
  MutedOutput() {
    const int nowhere = ::open("/dev/null", O_WRONLY | O_CLOEXEC);
    redirect_to(nowhere);
  }
  MutedOutput(const MutedOutput&) = delete;
  MutedOutput& operator=(const MutedOutput&) = delete;
  ~MutedOutput() { redirect_to(saved_); }

 private:
  static void redirect_to(int descriptor) {
    std::fflush(stdout);
    ::dup2(descriptor, STDOUT_FILENO);
    ::close(descriptor);
  }

  int saved_ = ::dup(STDOUT_FILENO);
};

}  // namespace lanewise::cli
