#include "support/device_test.h"

namespace lanewise {
namespace {

class CarriedValues : public test::DeviceTest {};
LANEWISE_ON_EVERY_DEVICE(CarriedValues);

// Only `sum` can be updated in place: the old `x` is read after the new one is made.
TEST_P(CarriedValues, ALoopsOldValuesSurviveItsNewOnes) {
  const auto out = device().zeros<unsigned>(64);
  kernel(R"(__global__ void k(unsigned* out, int rounds) {
    unsigned x = threadIdx.x, y = 1, sum = 0;
    for (int outer = 0; outer < rounds; ++outer) {
      for (int round = 0; round < rounds; ++round) {
        __syncthreads();
        const unsigned next = x * 3 + y;
        __syncthreads();
        sum = sum * 5 + x;
        __syncthreads();
        y = x, x = next;
      }
    }
    out[threadIdx.x] = sum ^ x;
  })")
      .launch({.block = 64}, out, 3);
  std::vector<unsigned> expected;
  for (unsigned thread = 0; thread < 64; ++thread) {
    unsigned x = thread, y = 1, sum = 0;
    for (int round = 0; round < 9; ++round) {
      sum = sum * 5 + x;
      y = std::exchange(x, x * 3 + y);
    }
    expected.push_back(sum ^ x);
  }
  EXPECT_EQ(out.download(), expected);
}

// LLVM takes the old value out of the swap's result only where it is used.
TEST_P(CarriedValues, ASwapsResultCrossesBarriers) {
  const auto cells = device().upload(std::vector<unsigned>(64, 5));
  const auto out = device().zeros<unsigned>(64);
  kernel(R"(__global__ void k(unsigned* cells, unsigned* out) {
    const unsigned old = atomicCAS(&cells[threadIdx.x], 5u, threadIdx.x);
    int count = 0;
    for (int i = threadIdx.x; i < 192; i += 64) count += __syncthreads_count(1);
    out[threadIdx.x] = old + count;
  })")
      .launch({.block = 64}, cells, out);
  EXPECT_THAT(out.download(), testing::Each(5U + 3 * 64));
  EXPECT_EQ(cells.download()[63], 63U);
}

TEST_P(CarriedValues, AWarpMeetsAfterAGridStrideLoopInOneSideOfAUniformBranch) {
  const auto in = device().upload(std::vector<unsigned>(2000, 1));
  const auto out = device().zeros<unsigned>(192);
  kernel(R"(__global__ void k(const unsigned* in, unsigned* out, int n) {
    const int i = blockIdx.x * 64 + threadIdx.x;
    unsigned sum = 0;
    if (blockIdx.x < 4) {
      for (int j = i; j < n; j += gridDim.x * 64) sum += in[j];
    } else {
      atomicAdd(out, 1);
    }
    out[i] = __reduce_add_sync(~0u, sum);
  })")
      .launch({.grid = 3, .block = 64}, in, out, 2000);
  EXPECT_EQ(out.download()[64], 16 * 11 + 16 * 10U);
}

}  // namespace
}  // namespace lanewise
