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

}  // namespace
}  // namespace lanewise
