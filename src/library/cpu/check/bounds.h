#pragma once

#include <span>
#include <vector>

#include "cpu/check/findings.h"
#include "cpu/check/launch_memory.h"
#include "cpu/code/cpu_code.h"
#include "cpu/fibers/workspace.h"

namespace lanewise::cpu::check {

// An access as the kernel reports it: see abi/check.h.
struct Request {
  Actor actor;
  std::uintptr_t address;
  std::size_t bytes;
  std::uintptr_t origin;
  std::uint32_t object;
};

// Holds an access to the region that its pointer came from, even where it would land in another.
class Bounds {
 public:
  Bounds(const CpuCode& code, const LaunchConfig& config, const std::byte* arguments,
         LaunchMemory& memory, const Workspace& workspace, Findings& findings);

  // `scratch` is the block's. Stops the launch if the access is out of bounds or misaligned.
  Region check(const Request& request, const std::byte* scratch);

 private:
  Region object_at(const Request& request) const;
  std::optional<Region> find(std::uintptr_t origin, const Request& request,
                             const std::byte* scratch);
  [[noreturn]] void stop(Bug bug, const Request& request, const std::string& place);

  const CpuCode& code_;
  const std::size_t dynamic_shared_bytes_;
  const std::span<const std::byte> arguments_;
  LaunchMemory& memory_;
  const Workspace& workspace_;
  Findings& findings_;
  std::vector<Region> last_buffer_;  // by site
};

}  // namespace lanewise::cpu::check
