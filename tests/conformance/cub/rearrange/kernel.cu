// CUB's other primitives: loads, stores, exchanges, merge sorts, histograms and head flags.

#include <cub/block/block_discontinuity.cuh>
#include <cub/block/block_exchange.cuh>
#include <cub/block/block_histogram.cuh>
#include <cub/block/block_load.cuh>
#include <cub/block/block_merge_sort.cuh>
#include <cub/block/block_store.cuh>
#include <cub/warp/warp_merge_sort.cuh>

#include "../../scramble.h"

template <class Primitive>
__device__ Primitive make() {
  __shared__ typename Primitive::TempStorage storage;
  __syncthreads();
  return Primitive(storage);
}

__global__ void fill(int* in) { in[threadIdx.x] = scramble(threadIdx.x) % 200; }

__global__ void run(int valid, const int* in, int (*out)[256], unsigned (*counts)[200]) {
  const auto less = [](int a, int b) { return a < b; };
  int items[4], flags[4];
  make<cub::BlockLoad<int, 64, 4, cub::BLOCK_LOAD_WARP_TRANSPOSE>>().Load(in, items, valid, 199);
  make<cub::BlockStore<int, 64, 4, cub::BLOCK_STORE_STRIPED>>().Store(out[0], items);
  make<cub::BlockHistogram<int, 64, 4, 200, cub::BLOCK_HISTO_ATOMIC>>().Histogram(items, counts[0]);
  make<cub::BlockMergeSort<int, 64, 4>>().Sort(items, less);
  make<cub::BlockStore<int, 64, 4, cub::BLOCK_STORE_TRANSPOSE>>().Store(out[1], items, valid);
  make<cub::BlockDiscontinuity<int, 64>>().FlagHeads(flags, items, less);
  make<cub::BlockStore<int, 64, 4, cub::BLOCK_STORE_VECTORIZE>>().Store(out[2], flags);
  make<cub::BlockLoad<int, 64, 4, cub::BLOCK_LOAD_VECTORIZE>>().Load(in, items);
  make<cub::BlockExchange<int, 64, 4>>().StripedToBlocked(items, items);

  using WarpSort = cub::WarpMergeSort<int, 4, 16>;
  __shared__ WarpSort::TempStorage quarters[4];
  WarpSort(quarters[threadIdx.x / 16]).Sort(items, less);
  cub::StoreDirectBlocked(threadIdx.x, out[3], items);
  make<cub::BlockHistogram<int, 64, 4, 200, cub::BLOCK_HISTO_SORT>>().Histogram(items, counts[1]);
}
