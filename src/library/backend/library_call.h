#pragma once

#include <functional>
#include <memory>

namespace lanewise::cpu {
class Team;
}

namespace lanewise::backend {

// A call of one of CUDA's libraries, such as cuBLAS. A GPU's back end derives from it to hold what
// NVIDIA's library submitted during a capture.
struct LibraryCall {
  virtual ~LibraryCall() = default;

  const char* name = "";
  bool fits_in_replay = true;  // or else only Queue::call_library runs it

  // On the CPU: the work, which may throw a DeviceError, and its time on one thread.
  std::function<void(cpu::Team&)> run;
  double nanoseconds = 0;
};

struct LibraryCommand {
  std::shared_ptr<const LibraryCall> call;

  bool operator==(const LibraryCommand&) const = default;
};

}  // namespace lanewise::backend
