// Groups of any lanes of one warp, and the partitions that make them.
#pragma once

#include <lanewise/groups/block_and_grid.h>

namespace cooperative_groups {
namespace details {

// Passes a value of any type through an exchange of 32-bit words.
template <class T, class Exchange>
__LW_DEVICE T by_words(T value, Exchange exchange) {
  static_assert(__is_trivially_copyable(T), "a group exchanges only trivially copyable values");
  unsigned words[(sizeof(T) + 3) / 4] = {};
  __builtin_memcpy(words, &value, sizeof(T));
#pragma unroll
  for (unsigned i = 0; i < sizeof(words) / 4; ++i) words[i] = exchange(words[i]);
  __builtin_memcpy(static_cast<void*>(&value), words, sizeof(T));
  return value;
}

__LW_DEVICE unsigned lanes_below(unsigned lane) { return (1U << lane) - 1; }

// The lane of the mask that has `rank` of its lanes below it.
__LW_DEVICE unsigned lane_of_rank(unsigned mask, unsigned rank) {
  unsigned found = 0;
#pragma unroll
  for (unsigned step = 16; step > 0; step /= 2) {
    found += __popc(mask & lanes_below(found + step)) <= rank ? step : 0;
  }
  return found;
}

}  // namespace details

class coalesced_group : public thread_group {
 public:
  explicit __LW_DEVICE coalesced_group(unsigned mask, unsigned meta_rank = 0,
                                       unsigned meta_size = 1)
      : thread_group(Kind::lanes, __popc(mask),
                     __popc(mask & details::lanes_below(details::lane())), mask),
        meta_rank_(meta_rank),
        meta_size_(meta_size) {}

  __LW_DEVICE void sync() const { __syncwarp(mask_); }
  __LW_DEVICE unsigned num_threads() const { return size_; }
  __LW_DEVICE unsigned size() const { return size_; }
  __LW_DEVICE unsigned thread_rank() const { return rank_; }
  __LW_DEVICE unsigned meta_group_rank() const { return meta_rank_; }
  __LW_DEVICE unsigned meta_group_size() const { return meta_size_; }

  template <class T>
  __LW_DEVICE T shfl(T value, unsigned rank) const {
    const unsigned source = details::lane_of_rank(mask_, rank);
    return details::by_words(value,
                             [&](unsigned word) { return __shfl_sync(mask_, word, source); });
  }
  template <class T>
  __LW_DEVICE T shfl_up(T value, unsigned delta) const {
    return shfl(value, delta <= thread_rank() ? thread_rank() - delta : thread_rank());
  }
  template <class T>
  __LW_DEVICE T shfl_down(T value, unsigned delta) const {
    return shfl(value, delta < size() - thread_rank() ? thread_rank() + delta : thread_rank());
  }

  __LW_DEVICE int any(int predicate) const { return __any_sync(mask_, predicate); }
  __LW_DEVICE int all(int predicate) const { return __all_sync(mask_, predicate); }
  __LW_DEVICE unsigned ballot(int predicate) const {
    return to_ranks(__ballot_sync(mask_, predicate));
  }
  template <class T>
  __LW_DEVICE unsigned match_any(T value) const {
    return to_ranks(__match_any_sync(mask_, value));
  }
  template <class T>
  __LW_DEVICE unsigned match_all(T value, int& all_equal) const {
    return to_ranks(__match_all_sync(mask_, value, &all_equal));
  }

  __LW_DEVICE unsigned __mask() const { return mask_; }

  // The threads of `parent` whose ranks have the same quotient by `size` as this thread's.
  static __LW_DEVICE coalesced_group __tile(const thread_group& parent, unsigned size) {
    if (size == 0 || size > 32 || (size & (size - 1)) != 0 || parent.kind_ == Kind::grid) {
      __assertfail("it cuts a block, or a part of one, into 1, 2, 4, 8, 16 or 32 threads",
                   "cooperative_groups.h", 0, "tiled_partition", 1);
    }
    const unsigned rank = parent.rank_, total = parent.size_;
    const unsigned first = rank & -size, last = min(first + size, total) - 1;
    unsigned mask = (2U << (last - first)) - 1 << first % 32;
    if (parent.kind_ == Kind::lanes) {
      mask = parent.mask_ & ~details::lanes_below(details::lane_of_rank(parent.mask_, first)) &
             (2U << details::lane_of_rank(parent.mask_, last)) - 1;
    }
    return coalesced_group(mask, rank / size, (total + size - 1) / size);
  }

 private:
  // Moves each lane's bit to the place of its rank.
  __LW_DEVICE unsigned to_ranks(unsigned lanes) const {
    unsigned ranks = 0;
    for (; lanes != 0; lanes &= lanes - 1) ranks |= 1U << __popc(mask_ & ~lanes & (lanes - 1));
    return ranks;
  }

  unsigned meta_rank_;
  unsigned meta_size_;
};

__LW_DEVICE coalesced_group coalesced_threads() { return coalesced_group(__activemask()); }

__LW_DEVICE coalesced_group tiled_partition(const thread_group& parent, unsigned size) {
  return coalesced_group::__tile(parent, size);
}

template <class Group>
__LW_DEVICE coalesced_group binary_partition(const Group& parent, bool side) {
  const unsigned all = parent.__mask();
  const unsigned ayes = __ballot_sync(all, side);
  const bool is_split = ayes != 0 && ayes != all;
  return coalesced_group(side ? ayes : all & ~ayes, is_split && side, 1 + is_split);
}

// The groups are ranked by their first lanes.
template <class Group, class Label>
__LW_DEVICE coalesced_group labeled_partition(const Group& parent, Label label) {
  using Bits = decltype(__builtin_choose_expr(sizeof(Label) <= 4, 0U, 0ULL));
  static_assert(!__is_floating_point(Label), "a label is an integer or a pointer");
  const unsigned mask = __match_any_sync(parent.__mask(), (Bits)label);
  const unsigned leader = __ffs(mask) - 1;
  const unsigned leaders = __ballot_sync(parent.__mask(), details::lane() == leader);
  return coalesced_group(mask, __popc(leaders & details::lanes_below(leader)), __popc(leaders));
}

}  // namespace cooperative_groups
