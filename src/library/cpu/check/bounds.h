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

  // `scratch` is the block's. An access that is out of bounds or misaligned stops the launch,
  // except under `lanewise check`, where it is moved to spare memory that holds zeros.
  Region check(Request& request, const std::byte* scratch);

 private:
  Region object_at(const Request& request);
  std::optional<Region> find(std::uintptr_t origin, const Request& request,
                             const std::byte* scratch);
  Region refuse_stray(Request& request);
  Region refuse(Bug bug, Request& request, std::uintptr_t known,
                const std::function<std::string()>& describe_place);

  const CpuCode& code_;
  const std::size_t dynamic_shared_bytes_;
  const std::span<const std::byte> arguments_;
  LaunchMemory& memory_;
  const Workspace& workspace_;
  Findings& findings_;
  std::vector<Region> last_buffer_;  // by site
  Mapping spare_;
  std::uint64_t refused_block_ = 0;
  std::uint64_t refusals_ = 0;  // in that block
};

}  // namespace lanewise::cpu::check
