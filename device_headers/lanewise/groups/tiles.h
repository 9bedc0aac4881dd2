// Tiles whose size is known when the kernel is compiled.
#pragma once

#include <lanewise/groups/coalesced.h>

namespace cooperative_groups {
namespace details {

template <unsigned Size>
class tile : public thread_group {
  static_assert(Size >= 1 && Size <= 1024 && (Size & (Size - 1)) == 0,
                "a tile's size is a power of two, up to 1024");

 public:
  static __LW_DEVICE constexpr unsigned num_threads() { return Size; }
  static __LW_DEVICE constexpr unsigned size() { return Size; }
  static __LW_DEVICE unsigned thread_rank() { return rank_in_block() % Size; }
  __LW_DEVICE unsigned meta_group_rank() const { return meta_rank_; }
  __LW_DEVICE unsigned meta_group_size() const { return meta_size_; }

 protected:
  __LW_DEVICE tile(unsigned rank_in_parent, unsigned parent_size, unsigned mask)
      : thread_group(Size <= 32 ? Kind::lanes : Kind::warps, Size, thread_rank(), mask),
        meta_rank_(rank_in_parent / Size),
        meta_size_((parent_size + Size - 1) / Size) {}

 private:
  unsigned meta_rank_;
  unsigned meta_size_;
};

template <unsigned Size>
class tile_of_lanes : public tile<Size> {
 public:
  template <class Parent>
  explicit __LW_DEVICE tile_of_lanes(const Parent& parent)
      : tile<Size>(parent.thread_rank(), parent.num_threads(), __mask()) {}

  __LW_DEVICE operator coalesced_group() const {
    return coalesced_group(__mask(), this->meta_group_rank(), this->meta_group_size());
  }

  static __LW_DEVICE void sync() { __syncwarp(__mask()); }

#define __LW_TILE_SHUFFLE(name) \
  template <class T> \
  static __LW_DEVICE T name(T value, unsigned operand) { \
    return by_words( \
        value, [&](unsigned word) { return __##name##_sync(__mask(), word, operand, Size); }); \
  }
  __LW_TILE_SHUFFLE(shfl)
  __LW_TILE_SHUFFLE(shfl_up)
  __LW_TILE_SHUFFLE(shfl_down)
  __LW_TILE_SHUFFLE(shfl_xor)
#undef __LW_TILE_SHUFFLE

  static __LW_DEVICE int any(int predicate) { return __any_sync(__mask(), predicate); }
  static __LW_DEVICE int all(int predicate) { return __all_sync(__mask(), predicate); }
  static __LW_DEVICE unsigned ballot(int predicate) {
    return __ballot_sync(__mask(), predicate) >> first_lane();
  }
  template <class T>
  static __LW_DEVICE unsigned match_any(T value) {
    return __match_any_sync(__mask(), value) >> first_lane();
  }
  template <class T>
  static __LW_DEVICE unsigned match_all(T value, int& all_equal) {
    return __match_all_sync(__mask(), value, &all_equal) >> first_lane();
  }

  static __LW_DEVICE unsigned __mask() { return ~0U >> (32 - Size) << first_lane(); }

 private:
  static __LW_DEVICE unsigned first_lane() { return Size == 32 ? 0 : lane() & -Size; }
};

// Outside the constructor, whose variables would differ with the type of the parent.
template <unsigned Size>
__LW_DEVICE unsigned* tile_counter() {
  __shared__ unsigned counters[1024 / Size];
  return &counters[rank_in_block() / Size];
}

// Its warps meet, and exchange values, in shared memory.
template <unsigned Size>
class tile_of_warps : public tile<Size> {
 public:
  template <class Parent>
  explicit __LW_DEVICE tile_of_warps(const Parent& parent)
      : tile<Size>(parent.thread_rank(), parent.num_threads(), 0) {
    this->counter_ = tile_counter<Size>();
    // The whole block needs no counter, and a tile of this size has set it up.
    if (Size == parent.num_threads()) return;
    // An earlier tile of these threads may still be waiting on the counter.
    parent.sync();
    if (this->thread_rank() == 0) *this->counter_ = 0;
    parent.sync();
  }

  __LW_DEVICE void sync() const { sync_warps(this->counter_, Size / 32); }

  template <class T>
  __LW_DEVICE T shfl(T value, unsigned rank) const {
    return __from_warp(tile_of_lanes<32>::shfl(value, rank % 32), rank % Size / 32);
  }
  __LW_DEVICE int any(int predicate) const {
    return __any_sync(~0U, __from_warp(__any_sync(~0U, predicate), lane() % (Size / 32)));
  }
  __LW_DEVICE int all(int predicate) const { return !any(!predicate); }

  // The value in the last lane of one of the tile's warps.
  template <class T>
  __LW_DEVICE T __from_warp(T value, unsigned warp) const {
    __shared__ unsigned words[32];
    return by_words(value, [&](unsigned word) {
      if (lane() == 31) words[rank_in_block() / 32] = word;
      sync();
      word = words[(rank_in_block() & -Size) / 32 + warp];
      sync();
      return word;
    });
  }
};

template <unsigned Size, bool = Size <= 32>
struct tile_base {
  using type = tile_of_lanes<Size>;
};
template <unsigned Size>
struct tile_base<Size, false> {
  using type = tile_of_warps<Size>;
};

}  // namespace details

template <unsigned Size, class Parent = void>
class thread_block_tile;

template <unsigned Size>
class thread_block_tile<Size, void> : public details::tile_base<Size>::type {
  using Base = typename details::tile_base<Size>::type;

 public:
  __LW_DEVICE thread_block_tile(const thread_block& parent, int) : Base(parent) {}
  template <unsigned ParentSize>
  __LW_DEVICE thread_block_tile(const thread_block_tile<ParentSize>& parent, int) : Base(parent) {
    static_assert(Size <= ParentSize, "a tile cannot be larger than its parent");
  }
};

template <unsigned Size, class Parent>
class thread_block_tile : public thread_block_tile<Size, void> {
 public:
  explicit __LW_DEVICE thread_block_tile(const Parent& parent)
      : thread_block_tile<Size, void>(parent, 0) {}
};

template <unsigned Size, class Parent>
__LW_DEVICE thread_block_tile<Size, Parent> tiled_partition(const Parent& parent) {
  return thread_block_tile<Size, Parent>(parent);
}

__LW_DEVICE thread_block_tile<1> this_thread() { return tiled_partition<1>(this_thread_block()); }

}  // namespace cooperative_groups
