// The group of unknown kind, the block and the grid.
#pragma once

// Each back end defines these. One thread of every block calls the barrier, while the rest wait.
extern "C" {
__device__ int __lanewise_is_cooperative();
__device__ void __lanewise_grid_barrier();
}

namespace cooperative_groups {
namespace details {

__LW_DEVICE unsigned block_size() { return blockDim.x * blockDim.y * blockDim.z; }
__LW_DEVICE unsigned rank_in_block() {
  return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x;
}
__LW_DEVICE unsigned lane() { return rank_in_block() % 32; }

__LW_DEVICE void sync_grid() {
  __syncthreads();
  if (rank_in_block() == 0) {
    if (!__lanewise_is_cooperative()) {
      __assertfail("the launch is cooperative", "cooperative_groups.h", 0, "grid_group::sync", 1);
    }
    __lanewise_grid_barrier();
  }
  __syncthreads();
}

// For a tile of several warps. The counter only grows, by the number of warps in each round.
__LW_DEVICE void sync_warps(unsigned* counter, unsigned warps) {
  if (warps * 32 == block_size()) return __syncthreads();
  __syncwarp();
  if (lane() == 0) {
    __threadfence_block();
    const unsigned round = atomicAdd(counter, 1) / warps;
    while (*static_cast<volatile unsigned*>(counter) / warps == round) {
    }
    __threadfence_block();
  }
  __syncwarp();
}

}  // namespace details

// Any group. The kinds below hide its members with ones that need no test of the kind.
class thread_group {
 public:
  __LW_DEVICE unsigned long long num_threads() const { return size_; }
  __LW_DEVICE unsigned long long size() const { return size_; }
  __LW_DEVICE unsigned long long thread_rank() const { return rank_; }

  __LW_DEVICE void sync() const {
    if (kind_ == Kind::lanes) __syncwarp(mask_);
    if (kind_ == Kind::warps) details::sync_warps(counter_, size_ / 32);
    if (kind_ == Kind::block) __syncthreads();
    if (kind_ == Kind::grid) details::sync_grid();
  }

 protected:
  enum class Kind { lanes, warps, block, grid };

  __LW_DEVICE thread_group(Kind kind, unsigned long long size, unsigned long long rank,
                           unsigned mask = 0)
      : size_(size), rank_(rank), kind_(kind), mask_(mask) {}

  unsigned long long size_;
  unsigned long long rank_;
  Kind kind_;
  unsigned mask_;                // of lanes
  unsigned* counter_ = nullptr;  // of warps

  friend class coalesced_group;
};

class thread_block : public thread_group {
 public:
  __LW_DEVICE thread_block() : thread_group(Kind::block, num_threads(), thread_rank()) {}

  static __LW_DEVICE void sync() { __syncthreads(); }
  static __LW_DEVICE unsigned num_threads() { return details::block_size(); }
  static __LW_DEVICE unsigned size() { return num_threads(); }
  static __LW_DEVICE unsigned thread_rank() { return details::rank_in_block(); }
  static __LW_DEVICE dim3 group_index() { return {blockIdx.x, blockIdx.y, blockIdx.z}; }
  static __LW_DEVICE dim3 thread_index() { return {threadIdx.x, threadIdx.y, threadIdx.z}; }
  static __LW_DEVICE dim3 dim_threads() { return {blockDim.x, blockDim.y, blockDim.z}; }
  static __LW_DEVICE dim3 group_dim() { return dim_threads(); }

  // All the waiting is done in the second half.
  struct arrival_token {};
  static __LW_DEVICE arrival_token barrier_arrive() { return {}; }
  static __LW_DEVICE void barrier_wait(arrival_token&&) { sync(); }
};

class grid_group : public thread_group {
 public:
  __LW_DEVICE grid_group() : thread_group(Kind::grid, num_threads(), thread_rank()) {}

  static __LW_DEVICE bool is_valid() { return __lanewise_is_cooperative(); }
  static __LW_DEVICE void sync() { details::sync_grid(); }

  static __LW_DEVICE unsigned long long num_blocks() {
    return 1ULL * gridDim.x * gridDim.y * gridDim.z;
  }
  static __LW_DEVICE unsigned long long block_rank() {
    return (1ULL * blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
  }
  static __LW_DEVICE unsigned long long num_threads() {
    return num_blocks() * details::block_size();
  }
  static __LW_DEVICE unsigned long long size() { return num_threads(); }
  static __LW_DEVICE unsigned long long thread_rank() {
    return block_rank() * details::block_size() + details::rank_in_block();
  }
  static __LW_DEVICE dim3 block_index() { return thread_block::group_index(); }
  static __LW_DEVICE dim3 dim_blocks() { return {gridDim.x, gridDim.y, gridDim.z}; }
  static __LW_DEVICE dim3 group_dim() { return dim_blocks(); }
  static __LW_DEVICE dim3 dim_threads() {
    return {gridDim.x * blockDim.x, gridDim.y * blockDim.y, gridDim.z * blockDim.z};
  }
  static __LW_DEVICE dim3 thread_index() {
    return {blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y * blockDim.y + threadIdx.y,
            blockIdx.z * blockDim.z + threadIdx.z};
  }

  using arrival_token = unsigned;
  static __LW_DEVICE arrival_token barrier_arrive() { return 0; }
  static __LW_DEVICE void barrier_wait(arrival_token&&) { sync(); }
};

// Tiles of several warps bring their own shared memory, so this holds nothing.
template <unsigned most_threads = 1024>
struct block_tile_memory {};

__LW_DEVICE thread_block this_thread_block() { return {}; }
template <unsigned most_threads>
__LW_DEVICE thread_block this_thread_block(block_tile_memory<most_threads>&) {
  return {};
}
__LW_DEVICE grid_group this_grid() { return {}; }

}  // namespace cooperative_groups
