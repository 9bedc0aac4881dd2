#pragma once

#include "fusion/model/group.h"

namespace lanewise::fusion {

struct Work {
  double bytes = 0;  // to and from memory, counting each once
  double operations = 0;
  double threads = 0;
  double blocks = 0;
};

// What fusion needs to know of a kind of device. Time is counted in the bytes that memory could
// move in it.
struct Machine {
  static Machine of(const protocol::FusionRequest& request);

  double processors;
  double launch_cost;
  double long_time;  // of a group that gains more from code of its own than from sharing a launch
  double operation_cost;
  double idle_block_cost;
  double threads_to_fill;  // fewer threads or blocks leave part of the device idle
  double blocks_to_fill;
  Dim3 line_block;  // for maps
  Dim3 plane_block;
  double window_cost;  // extra, for each byte read by a map that is dealt out over another's blocks
  // What a block may pass from one stage to the next through a cache, and through shared memory.
  std::int64_t cached_bytes_per_thread;
  std::int64_t staged_bytes_per_thread;
  double staged_byte_cost;
  bool is_cpu;
  std::uint32_t max_argument_bytes;

  Work work(const Group& group) const;
  double time(const Work& work) const;
  double time(const Group& group) const { return time(work(group)); }
  bool is_long(const Group& group) const { return time(group) > long_time; }
  // Short launches of one kernel find its code in the cache; copies of it in a row do not.
  bool outgrows_code_cache(const Group& group) const;
  // For a long group that memory bounds, and whose few threads could each have many registers: the
  // blocks that each of a GPU's multiprocessors gets.
  std::optional<unsigned> sparse_blocks(const Group& group) const;
  // The bytes of shared memory that each of its blocks may still take.
  std::int64_t staging_room(const Group& group) const;
  // Whether it is fused, or is worth a compilation for its own sizes.
  bool gets_own_code(const Group& group) const;
};

// Bytes read plus bytes written.
double traffic(llvm::ArrayRef<Touch*> touches);

inline constexpr const char* too_much_code = "the fused kernel would have too much code";

// Why a kernel of these nodes would be too large to compile quickly or to keep in registers.
std::optional<Obstacle> check_size(llvm::ArrayRef<Node*> nodes, unsigned more_instructions = 0);

}  // namespace lanewise::fusion
