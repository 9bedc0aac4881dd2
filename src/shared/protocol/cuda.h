#pragma once

// The compiler's second stage for an NVIDIA GPU: one kernel to PTX.

#include <cstdint>
#include <map>
#include <string>

#include "lanewise/options.h"
#include "protocol/variant.h"
#include "support/aligned_bytes.h"

namespace lanewise::protocol {

// The shared memory that a block gets without asking, and the most that may be static.
constexpr std::uint64_t gpu_default_shared_bytes = 48 << 10;
constexpr std::uint64_t gpu_parameter_bytes = 32764;

// How a kernel may be launched with fewer threads, each of which runs `factor` of those asked for.
// With a factor above 1, its last parameter is the x extent of the grid that was asked for.
struct Coarsening {
  unsigned factor = 1;
  bool is_requested = false;   // so it applies even to grids too small to gain from it
  bool shrinks_block = false;  // otherwise it shrinks the grid; both along x

  void serialize(auto& archive) { archive(factor, is_requested, shrinks_block); }
};

// Unless it is standard, a smaller grid may run the blocks. The kernel then has four more
// parameters: the extents of the grid to run, and the address of a 64-bit counter that holds 0.
struct BlockLoop {
  Scheduling scheduling = Scheduling::standard;
  std::string obstacle;  // why it is not what was asked for

  void serialize(auto& archive) { archive(scheduling, obstacle); }
};

struct GpuBinary {
  std::string code;   // PTX from the compiler, until the driver makes it a cubin
  std::string entry;  // the kernel's name in the code
  VariableParameters variables;
  std::map<std::string, std::string> constants;  // the name of each one's copy, by its symbol
  std::uint64_t moved_shared_bytes = 0;  // static shared memory that must be launched as dynamic
  std::uint64_t team_shared_bytes = 0;   // a resident kernel: the most that a child has statically
  Coarsening coarsening;
  BlockLoop block_loop;
  bool uses_tensor_cores = false;
  std::string ir;  // if it was asked for

  void serialize(auto& archive) {
    archive(code, entry, variables, uses_tensor_cores, constants, moved_shared_bytes,
            team_shared_bytes, coarsening, block_loop, ir);
  }
};

struct GpuRequest {
  using Reply = GpuBinary;

  Variant variant;
  int compute_capability = 0;
  OptimizationLevel optimization = OptimizationLevel::o3;
  std::string libdevice;       // its path, or empty if it is not installed
  bool declare_block = false;  // bound the registers by the block's size
  bool keeps_ir = false;
  Scheduling scheduling = Scheduling::standard;
  std::string dump_folder;  // as for the CPU

  void serialize(auto& archive) {
    archive(variant, compute_capability, optimization, libdevice, declare_block, keeps_ir,
            scheduling, dump_folder);
  }
};

// Each of a multiprocessor's four quarters gives whole warps their registers, eight at a time.
inline bool fits_in_registers(std::size_t registers, Dim3 block) {
  constexpr std::size_t registers_per_block = 64 << 10;
  return align_up(registers, 8) * align_up(block.volume(), 4 * 32) <= registers_per_block;
}

}  // namespace lanewise::protocol
