// Prefix sums over a tile or a coalesced group. Within a warp the operands meet in the same order
// as in CUDA's own header, so floating-point results have the same bits.
#pragma once

#include <cooperative_groups.h>
#include <lanewise/groups/operators.h>

namespace cooperative_groups {
namespace details {

template <class Group, class T, class Operator>
__LW_DEVICE T scan_lanes(const Group& group, unsigned count, T value, Operator& combine) {
#pragma unroll
  for (unsigned distance = 1; distance < count; distance *= 2) {
    T earlier = group.shfl_up(value, distance);
    if (distance <= group.thread_rank()) value = combine(value, earlier);
  }
  return value;
}

template <bool inclusive, class Group, class T, class Operator>
__LW_DEVICE T scan_in_warp(const Group& group, unsigned count, T value, Operator& combine) {
  value = scan_lanes(group, count, value, combine);
  if constexpr (inclusive) {
    return value;
  } else {
    value = group.shfl_up(value, 1);
    return group.thread_rank() == 0 ? T{} : value;
  }
}

template <bool inclusive, class T, class Operator>
__LW_DEVICE T scan(const coalesced_group& group, T value, Operator& combine) {
  return scan_in_warp<inclusive>(group, 32, value, combine);
}

template <bool inclusive, unsigned Size, class T, class Operator>
__LW_DEVICE T scan(const thread_block_tile<Size>& tile, T value, Operator& combine) {
  if constexpr (Size <= 32) {
    return scan_in_warp<inclusive>(tile, Size, value, combine);
  } else {
    const auto warp = tiled_partition<32>(tile);
    value = scan_lanes(warp, 32, value, combine);
    T totals = scan_lanes(warp, Size / 32, tile.__from_warp(value, lane() % (Size / 32)), combine);
    T earlier = warp.shfl(totals, warp.meta_group_rank() - 1);
    if (warp.meta_group_rank() > 0) value = combine(value, earlier);
    if constexpr (!inclusive) {
      value = warp.shfl_up(value, 1);
      if (lane() == 0) value = warp.meta_group_rank() > 0 ? earlier : T{};
    }
    return value;
  }
}

// Combines the last thread's `prefix` into `total`, and tells every thread what was there before.
template <class Group, class Atomic, class T, class Operator>
__LW_DEVICE T take_turn(const Group& group, Atomic& total, T prefix, Operator& combine) {
  const unsigned last = group.num_threads() - 1;
  if (group.thread_rank() == last) prefix = fetch_and_combine(total, prefix, combine);
  return group.shfl(prefix, last);
}

}  // namespace details

template <class Group, class T, class Operator = plus<T>>
__LW_DEVICE auto inclusive_scan(const Group& group, T value, Operator combine = {}) {
  return details::scan<true>(group, details::result_of<Operator, T>(value), combine);
}

template <class Group, class T, class Operator = plus<T>>
__LW_DEVICE auto exclusive_scan(const Group& group, T value, Operator combine = {}) {
  return details::scan<false>(group, details::result_of<Operator, T>(value), combine);
}

// These start from the value of a cuda::atomic or a cuda::atomic_ref, and add the group's total to
// it.
template <class Group, class Atomic, class T, class Operator = plus<T>>
__LW_DEVICE auto inclusive_scan_update(const Group& group, Atomic&& total, T value,
                                       Operator combine = {}) {
  const auto prefix = inclusive_scan(group, value, combine);
  return combine(prefix, details::take_turn(group, total, prefix, combine));
}

template <class Group, class Atomic, class T, class Operator = plus<T>>
__LW_DEVICE auto exclusive_scan_update(const Group& group, Atomic&& total, T value,
                                       Operator combine = {}) {
  const auto prefix = exclusive_scan(group, value, combine);
  const bool is_first = group.thread_rank() == 0;
  const auto start =
      details::take_turn(group, total, is_first ? value : combine(prefix, value), combine);
  return is_first ? start : combine(prefix, start);
}

}  // namespace cooperative_groups
