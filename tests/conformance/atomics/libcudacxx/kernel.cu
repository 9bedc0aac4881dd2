// cuda::atomic and cuda::atomic_ref at each scope, order and size, and with cooperative groups.

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cooperative_groups/scan.h>

#include <cuda/atomic>

#include "../../scramble.h"

namespace cg = cooperative_groups;

template <class T>
using OnDevice = cuda::atomic_ref<T, cuda::thread_scope_device>;

__global__ void update(int* ints, unsigned long long* longs, float* floats, unsigned char* bytes,
                       cuda::std::atomic<short>* shorts) {
  __shared__ int in_block;
  const cuda::atomic_ref<int, cuda::thread_scope_block> counter(in_block);
  const int i = thread_number(), k = int(scramble(i)) >> 12;
  if (threadIdx.x == 0) counter.store(5, cuda::memory_order_relaxed);
  __syncthreads();
  counter += k;
  OnDevice<int>(ints[0]).fetch_add(k, cuda::memory_order_relaxed);
  OnDevice<int>(ints[1]).fetch_min(k, cuda::memory_order_acq_rel);
  OnDevice<int>(ints[2]).fetch_xor(k, cuda::memory_order_release);
  cuda::atomic_ref<unsigned long long>(longs[0]).fetch_sub(i * 0x100000001ull);
  const OnDevice<unsigned long long> product(longs[1]);
  auto seen = product.load(cuda::memory_order_acquire);
  while (!product.compare_exchange_weak(seen, (seen + 1) * (2 * i + 1) - 1)) {
  }
  OnDevice<float>(floats[0]).fetch_add(k % 64);
  OnDevice<float>(floats[1]).fetch_max(scrambled_float(i));
  OnDevice<unsigned char>(bytes[i % 7]).fetch_add(i);
  shorts[i % 3].fetch_or(1 << i % 13);  // each takes four bytes
  cuda::atomic_thread_fence(cuda::memory_order_seq_cst, cuda::thread_scope_block);
  __syncthreads();
  if (threadIdx.x == 0) OnDevice<int>(ints[3]).fetch_add(counter.exchange(0));
}

__global__ void groups(int* totals, int2* prefixes) {
  const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
  const int i = thread_number(), k = scramble(i) % 1000;
  OnDevice<int> sum(totals[0]), most(totals[1]), own(totals[2 + i / 32]);
  cg::reduce_update_async(warp, sum, k, cg::plus<int>());
  cg::reduce_update_async(warp, most, k, cg::greater<int>());
  cg::reduce_store_async(warp, own, k, cg::less<int>());
  warp.sync();
  prefixes[i].x = cg::inclusive_scan_update(warp, own, k);
  prefixes[i].y = cg::exclusive_scan_update(warp, own, k);
}
