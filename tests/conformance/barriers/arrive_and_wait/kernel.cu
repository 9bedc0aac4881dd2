// cuda::barrier: split arrival and waiting, a completion function, threads that drop out, and
// parity.

#include <cuda/barrier>

#include "../../scramble.h"

using Barrier = cuda::barrier<cuda::thread_scope_block>;

__global__ void rotate(unsigned* out) {
  __shared__ Barrier barrier;
  __shared__ unsigned values[2][96];
  const int i = threadIdx.x;
  if (i == 0) init(&barrier, blockDim.x);
  __syncthreads();
  unsigned value = scramble(thread_number());
  for (int round = 0; round < 6; ++round) {
    values[round % 2][i] = value;
    auto token = barrier.arrive();
    value *= 3;
    barrier.wait(cuda::std::move(token));
    value += values[round % 2][(i + 41) % 96];
  }
  out[thread_number()] = value;
}

__global__ void shrink(unsigned* out) {
  __shared__ Barrier barrier;
  __shared__ unsigned values[64];
  const int i = threadIdx.x;
  if (i == 0) init(&barrier, blockDim.x);
  values[i] = scramble(i);
  __syncthreads();
  bool parity = false;
  for (int half = 32; half > 0; half /= 2, parity = !parity) {
    if (i >= half) return barrier.arrive_and_drop();
    values[i] = values[i] * 5 + values[i + half];
    (void)barrier.arrive();
    barrier.wait_parity(parity);
  }
  *out = values[0];
}

__global__ void complete(unsigned* out) {
  __shared__ unsigned values[64], digest;
  auto gather = [] {
    for (unsigned value : values) digest = digest * 31 + value;
  };
  using Gathering = cuda::barrier<cuda::thread_scope_block, decltype(gather)>;
  __shared__ alignas(Gathering) char storage[sizeof(Gathering)];
  auto* barrier = reinterpret_cast<Gathering*>(storage);
  if (threadIdx.x == 0) digest = 0, new (barrier) Gathering(blockDim.x, gather);
  __syncthreads();
  for (int round = 0; round < 3; ++round) {
    values[threadIdx.x] = scramble(threadIdx.x + round) + digest;
    barrier->arrive_and_wait();
  }
  out[threadIdx.x] = digest;
}
