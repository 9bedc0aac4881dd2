// Asynchronous copies through cuda::barrier, each kind of cuda::pipeline, and cuda_pipeline.h.

#include <cooperative_groups.h>
#include <cooperative_groups/memcpy_async.h>
#include <cuda_pipeline.h>

#include <cuda/pipeline>

#include "../../scramble.h"

namespace cg = cooperative_groups;

constexpr int threads = 64, tiles = 5;
constexpr size_t tile_bytes = threads * sizeof(unsigned);

__global__ void fill(unsigned* in) { in[threadIdx.x] = scramble(threadIdx.x); }

__global__ void with_barrier(const unsigned* in, unsigned* out) {
  __shared__ alignas(16) unsigned first[threads], second[threads];
  __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
  const auto block = cg::this_thread_block();
  const int i = threadIdx.x;
  if (i == 0) init(&barrier, threads);
  block.sync();
  unsigned sum = 0;
  for (int tile = 0; tile < tiles; ++tile) {
    cuda::memcpy_async(block, first, in + tile * threads, cuda::aligned_size_t<16>(tile_bytes),
                       barrier);
    cuda::memcpy_async(second + i, in + tile + i, sizeof(unsigned), barrier);
    barrier.arrive_and_wait();
    sum = sum * 3 + first[threads - 1 - i] - second[(i + 33) % threads];
    block.sync();
  }
  cg::memcpy_async(block, first, in, cuda::aligned_size_t<16>(tile_bytes));
  cg::wait(block);
  out[i] = sum + first[i ^ 32];
}

__global__ void unified(const unsigned* in, unsigned* out) {
  __shared__ alignas(16) unsigned stages[2][threads];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const auto block = cg::this_thread_block();
  auto pipeline = cuda::make_pipeline(block, &state);
  unsigned sum = 0;
  for (int used = 0, fetched = 0; used < tiles; ++used) {
    for (; fetched < tiles && fetched < used + 2; ++fetched) {
      pipeline.producer_acquire();
      cuda::memcpy_async(block, stages[fetched % 2], in + fetched * threads, sizeof stages[0],
                         pipeline);
      pipeline.producer_commit();
    }
    pipeline.consumer_wait();
    sum = sum * 3 + stages[used % 2][threads - 1 - threadIdx.x];
    pipeline.consumer_release();
  }
  out[threadIdx.x] = sum;
}

__global__ void partitioned(const unsigned* in, unsigned* out) {
  __shared__ uint2 stages[2][32];
  __shared__ cuda::pipeline_shared_state<cuda::thread_scope_block, 2> state;
  const int lane = threadIdx.x % 32;
  const bool produces = threadIdx.x >= 32;
  auto pipeline =
      cuda::make_pipeline(cg::this_thread_block(), &state,
                          produces ? cuda::pipeline_role::producer : cuda::pipeline_role::consumer);
  unsigned sum = 0;
  for (int tile = 0; tile < tiles; ++tile) {
    if (produces) {
      pipeline.producer_acquire();
      cuda::memcpy_async(&stages[tile % 2][lane], (const uint2*)in + tile * 32 + lane,
                         sizeof(uint2), pipeline);
      pipeline.producer_commit();
    } else {
      pipeline.consumer_wait();
      sum = sum * 3 + stages[tile % 2][31 - lane].x + stages[tile % 2][lane].y;
      pipeline.consumer_release();
    }
  }
  out[threadIdx.x] = sum;
}

__global__ void per_thread(const unsigned* in, unsigned* out) {
  __shared__ unsigned words[tiles][threads];
  __shared__ uint4 padded[threads];
  const int i = threadIdx.x;
  auto pipeline = cuda::make_pipeline();
  for (int tile = 0; tile < tiles; ++tile) {
    pipeline.producer_acquire();
    cuda::memcpy_async(&words[tile][i], in + tile * threads + i, sizeof(unsigned), pipeline);
    pipeline.producer_commit();
  }
  cuda::pipeline_consumer_wait_prior<tiles - 1>(pipeline);
  unsigned sum = words[0][i];
  __pipeline_memcpy_async(&padded[i], in + 4 * i, 16, 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  for (int tile = 1; tile < tiles; ++tile) sum = sum * 3 + words[tile][i ^ 33];
  out[i] = sum + padded[i ^ 1].z + padded[i].w;
}
