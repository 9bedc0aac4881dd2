// CUB's block and warp reductions: each algorithm, partial tiles, segments and a type of our own.

#include <cub/block/block_reduce.cuh>
#include <cub/warp/warp_reduce.cuh>

#include "../../scramble.h"

// Composing these is not commutative.
struct Affine {
  unsigned scale, shift;
};
struct Compose {
  __device__ Affine operator()(Affine a, Affine b) const {
    return {a.scale * b.scale, a.shift * b.scale + b.shift};
  }
};

template <class T, int threads, cub::BlockReduceAlgorithm algorithm, class Call>
__device__ T reduce(Call call) {
  using Reduce = cub::BlockReduce<T, threads, algorithm>;
  __shared__ typename Reduce::TempStorage storage;
  return call(Reduce(storage));
}

template <int threads, cub::BlockReduceAlgorithm algorithm>
__global__ void blocks(int (*integers)[4], double (*reals)[2]) {
  const int i = thread_number();
  const int k = int(scramble(i)) >> 10;
  float four[4];
  for (int item = 0; item < 4; ++item) four[item] = scrambled_float(4 * i + item);
  const auto larger = [](int a, int b) { return a > b ? a : b; };
  const int sum = reduce<int, threads, algorithm>([&](auto block) { return block.Sum(k); });
  const int partial =
      reduce<int, threads, algorithm>([&](auto block) { return block.Sum(k, 37 + blockIdx.x); });
  const int most =
      reduce<int, threads, algorithm>([&](auto block) { return block.Reduce(k, larger); });
  const float floats =
      reduce<float, threads, algorithm>([&](auto block) { return block.Sum(four); });
  const double doubles =
      reduce<double, threads, algorithm>([&](auto block) { return block.Sum(four[0] / 3.0); });
  Affine composed{};
  if constexpr (algorithm != cub::BLOCK_REDUCE_RAKING_COMMUTATIVE_ONLY) {
    composed = reduce<Affine, threads, algorithm>(
        [&](auto block) { return block.Reduce(Affine{scramble(i) | 1, unsigned(i)}, Compose()); });
  }
  if (threadIdx.x != 0) return;
  *(int4*)integers[blockIdx.x] = {sum, partial, most, int(composed.shift)};
  *(double2*)reals[blockIdx.x] = {floats, doubles};
}

template <class T, int width, class Call>
__device__ T in_warps(Call call) {
  using Reduce = cub::WarpReduce<T, width>;
  __shared__ typename Reduce::TempStorage storage[64 / width];
  return call(Reduce(storage[threadIdx.x / width]));
}

__global__ void warps(long long (*out)[64]) {
  const int i = threadIdx.x, k = int(scramble(i)) >> 8;
  const bool is_head = i % 32 == 0 || scramble(i + 99) % 5 == 0;
  const auto sum = [&](auto warp) { return warp.Sum(k); };
  const int whole = in_warps<int, 32>(sum), eighth = in_warps<int, 8>(sum);
  const long long wide =
      in_warps<long long, 16>([&](auto warp) { return warp.Sum(k * 99991ll, 11); });
  const int segment =
      in_warps<int, 32>([&](auto warp) { return warp.HeadSegmentedSum(k, is_head); });
  if (i % 32 == 0) out[0][i] = whole;
  if (i % 8 == 0) out[1][i] = eighth;
  if (i % 16 == 0) out[2][i] = wide;
  if (is_head) out[3][i] = segment;
}
