// Reductions over a tile or a coalesced group, with the order of operands that scan.h promises.
#pragma once

#include <cooperative_groups/scan.h>

namespace cooperative_groups {
namespace details {

template <unsigned Size, class T, class Operator>
__LW_DEVICE T butterfly(T value, Operator& combine) {
#pragma unroll
  for (unsigned distance = Size / 2; distance > 0; distance /= 2) {
    T other = tile_of_lanes<Size>::shfl_xor(value, distance);
    value = combine(value, other);
  }
  return value;
}

// In one instruction if there is one, or else by `otherwise`.
template <class Operator, class T, class Otherwise>
__LW_DEVICE T reduce_lanes(unsigned mask, T value, Otherwise otherwise) {
#if __CUDA_ARCH__ >= 800
  if constexpr (__is_same(T, int) || __is_same(T, unsigned)) {
    if constexpr (__is_same(Operator, plus<T>)) return __reduce_add_sync(mask, value);
    if constexpr (__is_same(Operator, less<T>)) return __reduce_min_sync(mask, value);
    if constexpr (__is_same(Operator, greater<T>)) return __reduce_max_sync(mask, value);
    if constexpr (__is_same(Operator, bit_and<T>)) return __reduce_and_sync(mask, value);
    if constexpr (__is_same(Operator, bit_or<T>)) return __reduce_or_sync(mask, value);
    if constexpr (__is_same(Operator, bit_xor<T>)) return __reduce_xor_sync(mask, value);
  }
#endif
  return otherwise();
}

template <class T, class Operator>
__LW_DEVICE T reduce_warp(T value, Operator& combine) {
  return reduce_lanes<Operator>(~0U, value, [&]() __attribute__((always_inline, nodebug)) {
    return butterfly<32>(value, combine);
  });
}

template <class T, class Operator>
__LW_DEVICE T reduce_group(const coalesced_group& group, T value, Operator& combine) {
  return reduce_lanes<Operator>(
      group.__mask(), value, [&]() __attribute__((always_inline, nodebug)) {
        if (group.size() == 32) return butterfly<32>(value, combine);
        return group.shfl(scan_lanes(group, 32, value, combine), group.size() - 1);
      });
}

template <unsigned Size, class T, class Operator>
__LW_DEVICE T reduce_group(const thread_block_tile<Size>& tile, T value, Operator& combine) {
  if constexpr (Size < 32) {
    return butterfly<Size>(value, combine);
  } else if constexpr (Size == 32) {
    return reduce_warp(value, combine);
  } else {
    value = tile.__from_warp(reduce_warp(value, combine), lane() % (Size / 32));
    return butterfly<Size / 32>(value, combine);
  }
}

}  // namespace details

template <class Group, class T, class Operator>
__LW_DEVICE auto reduce(const Group& group, T value, Operator combine) {
  return details::reduce_group(group, details::result_of<Operator, T>(value), combine);
}

// These take a cuda::atomic or a cuda::atomic_ref, which one thread of the group changes.
template <class Group, class Atomic, class T, class Operator>
__LW_DEVICE void reduce_update_async(const Group& group, Atomic&& total, T value,
                                     Operator combine) {
  const auto part = reduce(group, value, combine);
  if (group.thread_rank() == 0) details::fetch_and_combine(total, part, combine);
}

template <class Group, class Atomic, class T, class Operator>
__LW_DEVICE void reduce_store_async(const Group& group, Atomic&& result, T value,
                                    Operator combine) {
  const auto all = reduce(group, value, combine);
  if (group.thread_rank() != 0) return;
  if constexpr (__is_pointer(__decay(Atomic))) {
    *result = all;
  } else {
    result.store(all, details::relaxed(result));
  }
}

}  // namespace cooperative_groups
