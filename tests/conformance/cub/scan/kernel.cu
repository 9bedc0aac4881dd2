// CUB's block and warp scans: each algorithm, aggregates, a running prefix and a 2D block.

#include <cub/block/block_scan.cuh>
#include <cub/warp/warp_scan.cuh>

#include "../../scramble.h"

template <int width, int height, cub::BlockScanAlgorithm algorithm>
__global__ void blocks(int4 (*integers)[2], float* reals) {
  using Integers = cub::BlockScan<int, width, algorithm, height>;
  using Reals = cub::BlockScan<float, width, algorithm, height>;
  __shared__ union {
    typename Integers::TempStorage integers;
    typename Reals::TempStorage reals;
  } storage;
  const int i = threadIdx.y * width + threadIdx.x, k = int(scramble(i)) >> 12;
  int4 results;
  Integers(storage.integers).ExclusiveSum(k, results.x, results.y);
  __syncthreads();
  Integers(storage.integers).InclusiveScan(k, results.z, [](int a, int b) { return max(a, b); });
  __syncthreads();
  Integers(storage.integers).ExclusiveScan(k, results.w, 77, [](int a, int b) { return a ^ b; });
  integers[i][0] = results;

  int total = 1000, items[4];
  auto running = [&](int tile) { return (total += tile) - tile; };
  for (int tile = 0; tile < 3; ++tile) {
    __syncthreads();
    for (int item = 0; item < 4; ++item) items[item] = scramble(tile + 4 * i + item) % 100;
    Integers(storage.integers).InclusiveSum(items, items, running);
  }
  integers[i][1] = {items[0], items[1], items[2], items[3]};
  __syncthreads();
  Reals(storage.reals).InclusiveSum(scrambled_float(i), reals[i]);
}

__global__ void warps(long long (*out)[64]) {
  __shared__ cub::WarpScan<int>::TempStorage whole[2];
  __shared__ cub::WarpScan<long long, 8>::TempStorage eighths[8];
  const int i = threadIdx.x, k = int(scramble(i)) >> 8;
  int prefix, total;
  cub::WarpScan<int>(whole[i / 32]).ExclusiveSum(k, prefix, total);
  out[0][i] = prefix;
  out[1][i] = total;
  cub::WarpScan<long long, 8>(eighths[i / 8]).InclusiveSum(k * 99991ll, out[2][i]);
  out[3][i] = cub::WarpScan<int>(whole[i / 32]).Broadcast(k, 5);
}
