#include "support/device_test.h"

namespace lanewise {
namespace {

using testing::Each;
using testing::ElementsAre;

class Assembly : public test::DeviceTest {};
LANEWISE_ON_CPU_AND_GPU(Assembly);

TEST_P(Assembly, AKernelThatWantsManyRegistersFitsTheLargestBlock) {
  const Buffer<int> data = device().upload(std::vector(1024, 1));
  kernel(R"(
    __global__ void k(volatile int* data) {
      int held[100];
      #pragma unroll
      for (int i = 0; i < 100; ++i) held[i] = data[threadIdx.x];
      #pragma unroll
      for (int i = 0; i < 100; ++i) data[threadIdx.x] += held[i];
    })")
      .launch({.block = 1024}, data);
  EXPECT_THAT(data.download(), Each(101));
}

TEST_P(Assembly, SystemAndPairedAtomicsCount) {
  const Buffer<int> counts = device().zeros<int>(3);
  const Buffer<float> sum = device().zeros<float>(1);
  const Buffer<std::uint16_t> pairs = device().zeros<std::uint16_t>(4);
  kernel(R"(
    #include <cuda_fp16.h>
    #include <cuda_bf16.h>
    __global__ void k(int* counts, float* sum, __half2* h, __nv_bfloat162* b) {
      atomicAdd_system(counts, 2);
      atomicSub_system(counts + 1, 1);
      atomicMin_system(counts + 2, -(int)threadIdx.x);
      atomicAdd_system(sum, 0.5f);
      atomicAdd(h, __floats2half2_rn(1, 2));
      atomicAdd(b, __floats2bfloat162_rn(1, 2));
    })")
      .launch({.block = 64}, counts, sum, pairs.reinterpret({}), pairs.slice(2).reinterpret({}));
  EXPECT_THAT(counts.download(), ElementsAre(128, -64, -63));
  EXPECT_THAT(sum.download(), ElementsAre(32));
  EXPECT_THAT(pairs.download(), ElementsAre(0x5400, 0x5800, 0x4280, 0x4300));  // 64 and 128, twice
}

}  // namespace
}  // namespace lanewise
