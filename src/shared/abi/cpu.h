#pragma once

// How compiled kernels and the CPU runtime call each other.

#include <array>
#include <cstddef>
#include <cstdint>

namespace lanewise::cpu::abi {

using Index = std::array<std::uint32_t, 3>;

struct Position {
  std::uint32_t streams = 0;  // nonzero if the launch's outputs should go past the caches
  std::uint32_t resumes = 0;  // nonzero if the block has been put aside; see abi/warps.h
  std::uint32_t dynamic_shared_bytes = 0;
  Index thread{};
  Index block{};
  Index grid{};
};

// A vectorised image runs `blocks` blocks, from the one at `position`. A fiber image runs the one
// thread at `position`. `scratch` is aligned to 1 KiB and holds the block's shared memory.
using Entry = void (*)(const std::byte* arguments, std::byte* scratch, const Position* position,
                       std::uint64_t blocks);

// The intrinsics that a back end treats one by one; see compiler/ir/operations.h.
enum class Op : std::uint32_t {
  other,
  thread_index,
  block_index,
  block_size,
  grid_size,
  syncthreads,
  unaligned_syncthreads,  // threads may meet at different ones
  syncthreads_count,
  syncthreads_and,
  syncthreads_or,
  sync_warp,
  shuffle_index,
  shuffle_up,
  shuffle_down,
  shuffle_xor,
  vote_all,
  vote_any,
  vote_uniform,
  ballot,
  match_any,
  match_all,
  reduce_add,
  reduce_min,
  reduce_max,
  reduce_unsigned_min,
  reduce_unsigned_max,
  reduce_and,
  reduce_or,
  reduce_xor,
  active_mask,
  // A barrier with a number and a count of threads.
  named_arrive,
  named_sync,
  named_count,
  named_and,
  named_or,
};

// void(), and does not return.
inline constexpr const char* trap = "lanewise_trap";
// uint64_t(), in nanoseconds.
inline constexpr const char* clock = "lanewise_clock";
// uint32_t(const void*), a MemoryKind.
inline constexpr const char* memory_kind = "lanewise_memory_kind";

enum class MemoryKind : std::uint32_t { global, shared, local, constant };

// void(uint32_t is_idle), for vectorised images: the block may be waiting for another. `is_idle`
// says that it has done nothing else since the last call.
inline constexpr const char* yield = "lanewise_yield";

// The rest are for fiber images only.

// uint32_t(Op, uint32_t predicate)
inline constexpr const char* barrier = "lanewise_barrier";

// uint64_t(Op, uint32_t mask, uint64_t value, uint32_t lane, uint32_t clamp). The result is in the
// low 32 bits, and the predicate of a shuffle or of match_all in the next.
inline constexpr const char* warp_operation = "lanewise_warp_operation";

// uint32_t(uint32_t site): lets the warp's lanes at earlier sites catch up, and returns the mask of
// the lanes that leave this site together. Sites are numbered in program order.
inline constexpr const char* pause = "lanewise_pause";

// The site of a thread that waits for another to change memory: everything else runs first.
inline constexpr std::uint32_t polling_site = 0xffffffff;

// void(const char* line): a pause at that site. `line` is null unless the thread has only repeated
// its last attempt, and only its own block can end the wait.
inline constexpr const char* poll = "lanewise_poll";

}  // namespace lanewise::cpu::abi
