// CUB's block radix sort: signed, floating-point and 64-bit keys, values, bit ranges and both
// orders.

#include <cub/block/block_radix_sort.cuh>

#include "../../scramble.h"

__global__ void integers(int (*out)[4]) {
  using Sort = cub::BlockRadixSort<int, 128, 4>;
  __shared__ Sort::TempStorage storage;
  const int i = thread_number();
  int keys[4];
  for (int item = 0; item < 4; ++item) keys[item] = scramble(4 * i + item);
  Sort(storage).Sort(keys);
  for (int item = 0; item < 4; ++item) out[i][item] = keys[item];
}

// Equal keys keep their order, and so do the two zeros.
__global__ void floats_with_values(float (*sorted)[3], short (*places)[3]) {
  using Sort = cub::BlockRadixSort<float, 96, 3, short>;
  __shared__ Sort::TempStorage storage;
  const int i = threadIdx.x;
  float keys[3];
  short values[3];
  for (int item = 0; item < 3; ++item) {
    values[item] = 3 * i + item;
    keys[item] = truncf(scrambled_float(values[item]) * 20) / 8;
  }
  Sort(storage).SortDescending(keys, values);
  for (int item = 0; item < 3; ++item) sorted[i][item] = keys[item], places[i][item] = values[item];
}

__global__ void some_bits(int first, int end, unsigned long long (*out)[64]) {
  using Sort = cub::BlockRadixSort<unsigned long long, 64, 2, cub::NullType, 5>;
  __shared__ Sort::TempStorage storage;
  const int i = threadIdx.x;
  unsigned long long keys[2] = {1ull * scramble(i) << 20 | i, 1ull * scramble(i + 64) << 20};
  Sort(storage).SortBlockedToStriped(keys, first, end);
  out[0][i] = keys[0];
  out[1][i] = keys[1];
}
