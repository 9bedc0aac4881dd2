// Threads that do not wait for each other as they should.
#include <cooperative_groups/memcpy_async.h>
#include <cuda_pipeline.h>
#include <mma.h>

#include "bugs.h"

__global__ void reverse(int* out, bool waits) {
  __shared__ int tile[64];
  tile[threadIdx.x] = threadIdx.x;  // here: missing_barrier
  if (waits) __syncthreads();
  out[threadIdx.x] = tile[63 - threadIdx.x];
}
BUG(missing_barrier, "race") { reverse<<<1, 64>>>(Array(64), fixed); }

__global__ void reuse_tile(int* out, bool waits) {
  __shared__ int tile[64];
  for (int round = 0; round < 2; ++round) {
    tile[threadIdx.x] = round + threadIdx.x;  // here: tile_reused_early
    __syncthreads();
    out[threadIdx.x] += tile[63 - threadIdx.x];
    if (waits) __syncthreads();
  }
}
BUG(tile_reused_early, "race") { reuse_tile<<<1, 64>>>(Array(64), fixed); }

__global__ void tally(int* total, bool is_atomic) {
  if (is_atomic) return void(atomicAdd(total, 1));
  *total += 1;  // here: sum_without_atomic
}
BUG(sum_without_atomic, "race") { tally<<<4, 32>>>(Array(1), fixed); }

__global__ void smooth(int* out, const int* in) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x + 1;
  out[i] = in[i - 1] + in[i + 1] + 1;  // here: stencil_in_place
}
BUG(stencil_in_place, "race") {
  const Array in(130), out(130);
  smooth<<<2, 64>>>(fixed ? out : in, in);
}

__global__ void vote_and_read(int* out, bool waits) {
  __shared__ int tile[32];
  tile[threadIdx.x] = threadIdx.x;
  const unsigned odd = __ballot_sync(~0u, threadIdx.x & 1);
  if (waits) __syncwarp();
  out[threadIdx.x] = tile[31 - threadIdx.x] + odd;  // here: vote_as_fence
}
BUG(vote_as_fence, "race") { vote_and_read<<<1, 32>>>(Array(32), fixed); }

__global__ void store_and_read(float* out, bool waits) {
  using namespace nvcuda::wmma;
  __shared__ __align__(32) float tile[256];
  fragment<accumulator, 16, 16, 16, float> sums;
  fill_fragment(sums, 1.0f);
  store_matrix_sync(tile, sums, 16, mem_row_major);
  if (waits) __syncwarp();
  out[threadIdx.x] = tile[8 * threadIdx.x + 3];  // here: wmma_store_as_fence
}
BUG(wmma_store_as_fence, "race") { store_and_read<<<1, 32>>>(Array<float>(32), fixed); }

__global__ void reduce_in_step(int* out, bool waits) {
  __shared__ volatile int tile[64];
  tile[threadIdx.x] = tile[threadIdx.x + 32] = 1;
  __syncthreads();
  for (int gap = 16; gap > 0; gap /= 2) {
    if (threadIdx.x < gap) tile[threadIdx.x] = tile[threadIdx.x] + tile[threadIdx.x + gap];  // here: volatile_lockstep
    if (waits) __syncwarp();
  }
  if (threadIdx.x == 0) *out = tile[0];
}
BUG(volatile_lockstep, "lockstep") { reduce_in_step<<<1, 32>>>(Array(1), fixed); }

__global__ void copy_in_stages(int* out, const int* in, int stages_left) {
  __shared__ int tile[2][64];
  for (int stage = 0; stage < 2; ++stage) {
    __pipeline_memcpy_async(&tile[stage][threadIdx.x], in + threadIdx.x, sizeof(int));
    __pipeline_commit();
  }
  __pipeline_wait_prior(stages_left);
  __syncthreads();
  out[threadIdx.x] = tile[0][63 - threadIdx.x];  // here: copy_read_early
  __pipeline_wait_prior(0);
}
BUG(copy_read_early, "early-read") { copy_in_stages<<<1, 64>>>(Array(64), Array(64), fixed ? 1 : 2); }

__global__ void copy_as_group(int* out, const int* in, bool waits) {
  __shared__ int tile[64];
  const auto block = cooperative_groups::this_thread_block();
  cooperative_groups::memcpy_async(block, tile, in, sizeof tile);
  waits ? cooperative_groups::wait(block) : block.sync();
  out[threadIdx.x] = tile[63 - threadIdx.x];  // here: group_copy_read_early
}
BUG(group_copy_read_early, "early-read") { copy_as_group<<<1, 64>>>(Array(64), Array(64), fixed); }

__global__ void two_barriers(int* out, int split) {
  if (threadIdx.x < split) {
    __syncthreads();  // here: barriers_in_branches
    out[threadIdx.x] = 1;
  } else {
    out[threadIdx.x] = 2;
    __syncthreads();
  }
}
BUG(barriers_in_branches, "divergent-barrier") { two_barriers<<<1, 64>>>(Array(64), fixed ? 64 : 16); }

__global__ void meet(int* out, unsigned mask) {
  if (threadIdx.x <= 16) __syncwarp(mask);  // here: lane_not_in_mask
  out[threadIdx.x] = 1;
}
BUG(lane_not_in_mask, "wrong-mask") { meet<<<1, 32>>>(Array(32), fixed ? 0x1ffff : 0xffff); }

__global__ void pass_down(int* out, int writers) {
  if (threadIdx.x >= 16) return;
  const int value = __shfl_down_sync(0xffff, threadIdx.x, 8);  // here: shuffle_from_absent_lane
  if (threadIdx.x < writers) out[threadIdx.x] = value;
}
BUG(shuffle_from_absent_lane, "wrong-mask") { pass_down<<<1, 32>>>(Array(32), fixed ? 8 : 16); }

__global__ void last_block_sums(int* parts, unsigned* done, int* total, bool fences) {
  parts[blockIdx.x] = blockIdx.x + 1;
  if (fences) __threadfence();
  if (atomicInc(done, gridDim.x) != gridDim.x - 1) return;
  for (int i = 0; i < gridDim.x; ++i) *total += parts[i];  // here: missing_fence
}
BUG(missing_fence, "race") { last_block_sums<<<4, 1>>>(Array(4), Array<unsigned>(1), Array(1), fixed); }
