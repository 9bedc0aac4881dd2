// Barriers, fences, clocks and warp-wide operations. __syncthreads is built into Clang.
#pragma once

__LW_DEVICE int __syncthreads_count(int predicate) { return __nvvm_bar0_popc(predicate); }
__LW_DEVICE int __syncthreads_and(int predicate) { return __nvvm_bar0_and(predicate); }
__LW_DEVICE int __syncthreads_or(int predicate) { return __nvvm_bar0_or(predicate); }
__LW_DEVICE void __barrier_sync(unsigned id) { __nvvm_barrier_sync(id); }
__LW_DEVICE void __barrier_sync_count(unsigned id, unsigned count) {
  __nvvm_barrier_sync_cnt(id, count);
}
__LW_DEVICE void __syncwarp(unsigned mask = ~0u) { __nvvm_bar_warp_sync(mask); }

__LW_DEVICE void __threadfence_block() { __nvvm_membar_cta(); }
__LW_DEVICE void __threadfence() { __nvvm_membar_gl(); }
__LW_DEVICE void __threadfence_system() { __nvvm_membar_sys(); }

// No launch is allowed to start before the end of the one before it, so there is nothing to release
// or to wait for. Templates, so that a source's own version for older GPUs wins.
template <class = void>
__LW_DEVICE void cudaTriggerProgrammaticLaunchCompletion() {}
template <class = void>
__LW_DEVICE void cudaGridDependencySynchronize() {}

using clock_t = long;

__LW_DEVICE clock_t clock() { return __nvvm_read_ptx_sreg_clock(); }
__LW_DEVICE long long clock64() { return __nvvm_read_ptx_sreg_clock64(); }
__LW_DEVICE void __nanosleep(unsigned nanoseconds) { __nvvm_nanosleep(nanoseconds); }

__LW_DEVICE unsigned __activemask() { return __nvvm_activemask(); }
__LW_DEVICE int __all_sync(unsigned mask, int predicate) {
  return __nvvm_vote_all_sync(mask, predicate);
}
__LW_DEVICE int __any_sync(unsigned mask, int predicate) {
  return __nvvm_vote_any_sync(mask, predicate);
}
__LW_DEVICE int __uni_sync(unsigned mask, int predicate) {
  return __nvvm_vote_uni_sync(mask, predicate);
}
__LW_DEVICE unsigned __ballot_sync(unsigned mask, int predicate) {
  return __nvvm_vote_ballot_sync(mask, predicate);
}

// The last operand of PTX's shuffle holds the lanes that the width cuts off, and the last lane.
#define __LW_SHUFFLE_32(name, mode, Lane, last_lane, T, kind) \
  __LW_DEVICE T name(unsigned mask, T value, Lane lane, int width = 32) { \
    return __nvvm_shfl_sync_##mode##_##kind(mask, value, lane, (32 - width) << 8 | last_lane); \
  }
#define __LW_SHUFFLE_64(name, Lane, T) \
  __LW_DEVICE T name(unsigned mask, T value, Lane lane, int width = 32) { \
    const size_t bits = __builtin_bit_cast(size_t, value); \
    const size_t low = name(mask, unsigned(bits), lane, width); \
    const size_t high = name(mask, unsigned(bits >> 32), lane, width); \
    return __builtin_bit_cast(T, high << 32 | low); \
  }
#define __LW_SHUFFLES(name, mode, Lane, last_lane) \
  __LW_SHUFFLE_32(name, mode, Lane, last_lane, int, i32) \
  __LW_SHUFFLE_32(name, mode, Lane, last_lane, unsigned, i32) \
  __LW_SHUFFLE_32(name, mode, Lane, last_lane, float, f32) \
  __LW_SHUFFLE_64(name, Lane, long) \
  __LW_SHUFFLE_64(name, Lane, unsigned long) \
  __LW_SHUFFLE_64(name, Lane, long long) \
  __LW_SHUFFLE_64(name, Lane, unsigned long long) \
  __LW_SHUFFLE_64(name, Lane, double)

__LW_SHUFFLES(__shfl_sync, idx, int, 31)
__LW_SHUFFLES(__shfl_up_sync, up, unsigned, 0)
__LW_SHUFFLES(__shfl_down_sync, down, unsigned, 31)
__LW_SHUFFLES(__shfl_xor_sync, bfly, int, 31)

#define __LW_MATCH(T, Bits, kind) \
  __LW_DEVICE unsigned __match_any_sync(unsigned mask, T value) { \
    return __nvvm_match_any_sync_##kind(mask, __builtin_bit_cast(Bits, value)); \
  } \
  __LW_DEVICE unsigned __match_all_sync(unsigned mask, T value, int* all_equal) { \
    return __nvvm_match_all_sync_##kind##p(mask, __builtin_bit_cast(Bits, value), all_equal); \
  }

__LW_MATCH(int, int, i32)
__LW_MATCH(unsigned, int, i32)
__LW_MATCH(float, int, i32)
__LW_MATCH(long, long, i64)
__LW_MATCH(unsigned long, long, i64)
__LW_MATCH(long long, long, i64)
__LW_MATCH(unsigned long long, long, i64)
__LW_MATCH(double, long, i64)

#define __LW_REDUCE(name, T, operation) \
  __LW_DEVICE T __reduce_##name##_sync(unsigned mask, T value) { \
    return __nvvm_redux_sync_##operation(value, mask); \
  }

__LW_REDUCE(add, int, add)
__LW_REDUCE(min, int, min)
__LW_REDUCE(max, int, max)
__LW_REDUCE(add, unsigned, add)
__LW_REDUCE(min, unsigned, umin)
__LW_REDUCE(max, unsigned, umax)
__LW_DEVICE unsigned __reduce_and_sync(unsigned mask, unsigned value) {
  return __nvvm_redux_sync_and(value, mask);
}
__LW_DEVICE unsigned __reduce_or_sync(unsigned mask, unsigned value) {
  return __nvvm_redux_sync_or(value, mask);
}
__LW_DEVICE unsigned __reduce_xor_sync(unsigned mask, unsigned value) {
  return __nvvm_redux_sync_xor(value, mask);
}

#include <lanewise/unmasked_warps.h>
