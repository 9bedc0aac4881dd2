#pragma once

// The compiler's second stage for an NVIDIA GPU: one kernel to PTX.

#include <cstdint>
#include <map>
#include <string>

#include "protocol/variant.h"

namespace lanewise::protocol {

// The shared memory that a block gets without asking, and the most that may be static.
constexpr std::uint64_t gpu_default_shared_bytes = 48 << 10;

struct GpuBinary {
  std::string code;   // PTX from the compiler, until the driver makes it a cubin
  std::string entry;  // the kernel's name in the code
  VariableParameters variables;
  std::map<std::string, std::string> constants;  // the name of each one's copy, by its symbol
  std::uint64_t moved_shared_bytes = 0;  // static shared memory that must be launched as dynamic

  void serialize(auto& archive) { archive(code, entry, variables, constants, moved_shared_bytes); }
};

struct GpuRequest {
  using Reply = GpuBinary;

  Variant variant;
  int compute_capability = 0;
  std::string libdevice;  // its path, or empty if it is not installed

  void serialize(auto& archive) { archive(variant, compute_capability, libdevice); }
};

}  // namespace lanewise::protocol
