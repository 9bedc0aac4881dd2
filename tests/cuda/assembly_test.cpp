#include <numeric>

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

TEST_P(Assembly, LanesMeetAfterALoopWithTwoEntries) {
  const Buffer<int> sums = device().zeros<int>(32);
  kernel(R"(
    __global__ void k(int* sums, int width, int rounds) {
      const int t = threadIdx.x;
      int sum = 0;
      for (int round = 0; __any_sync(~0u, t == 0 && round < rounds); ++round) {
        int visits = 0;
        if (t < width) goto second;
      first:
        sum += sums[t] + 1;
      second:
        if (++visits < 3 && t / width < 40 && t % width < 48) goto first;
      }
      sums[t] = sum;
    })")
      .launch({.block = 32}, sums, 8, 3);
  const std::vector<int> got = sums.download();
  for (int t = 0; t < 32; ++t) EXPECT_EQ(got[t], t < 8 ? 6 : 9) << t;
}

TEST_P(Assembly, ANarrowIndexWraps) {
  std::vector<int> values(1 << 17);
  std::iota(values.begin(), values.end(), -(1 << 16));
  const Buffer<int> out = device().zeros<int>(1);
  kernel(
      "__global__ void k(int* out, const int* middle, int i) {"
      "  *out = middle[(short)(i * 2 + 32700)];"
      "}")
      .launch({}, out, device().upload(values).slice(1 << 16), 50);
  EXPECT_THAT(out.download(), ElementsAre(-32736));
}

TEST_P(Assembly, AHighHalfIsNotRegroupedInALoop) {
  const Buffer<unsigned> out = device().zeros<unsigned>(8);
  kernel(R"(
    __global__ void k(unsigned* out, const unsigned char* bytes, unsigned x, unsigned y, int n) {
      for (int i = 0; i < n; ++i) out[i] += __umulhi(n < 100 ? *bytes : 7, x) * y;
    })")
      .launch({}, out, device().upload(std::vector<unsigned char>{200}), 1U << 31, 12345, 8);
  EXPECT_THAT(out.download(), Each(1234500));
}

TEST_P(Assembly, OperandsOfInlinePtxDoNotShareARegister) {
  const Buffer<int> data = device().upload(std::vector{5});
  kernel(R"(
    __global__ void k(int* data) {
      int x = *data;
      asm("add.s32 %0, %0, 1; mul.lo.s32 %0, %0, %1;" : "+r"(x) : "r"(x));
      *data = x;
    })")
      .launch({}, data);
  EXPECT_THAT(data.download(), ElementsAre(30));
}

TEST_P(Assembly, Lop3WithOneInputTwiceFeedsOtherLogic) {
  std::string source = R"(
      template <int table> __device__ unsigned logic(unsigned a, unsigned b, unsigned c) {
        asm("lop3.b32 %0, %1, %2, %3, %4;" : "=r"(a) : "r"(a), "r"(b), "r"(c), "n"(table));
        return a;
      }
      __global__ void k(unsigned* out, const unsigned* in) {
        const unsigned a = in[0], b = in[1], c = in[2];)";
  std::vector<unsigned> expected;
  for (unsigned table = 0; table < 256; ++table) {
    source += fmt::format("*out++ = logic<{0}>(a, b, c); *out++ = logic<{0}>(a, b, a) | b;", table);
    // With these inputs, a function's value is its table.
    const auto bit = [&](int from, unsigned to) { return (table >> from & 1) * to; };
    expected.insert(expected.end(), {table, bit(0, 0x03) | bit(5, 0x30) | 0xcc});
  }
  const Buffer<unsigned> out = device().zeros<unsigned>(expected.size());
  kernel(source + "}").launch({}, out, device().upload(std::array{0xf0U, 0xccU, 0xaaU}));
  std::vector<unsigned> got = out.download();
  for (unsigned& word : got) word &= 0xff;
  EXPECT_EQ(got, expected);
}

TEST_P(Assembly, TakesHoppersOwnInstructions) {
  if (device().properties().compute_capability != 90) GTEST_SKIP() << "not a Hopper GPU";
  const Buffer<float> sums = device().zeros<float>(2);
  const Buffer<std::uint64_t> pair = device().zeros<std::uint64_t>(2);
  kernel(R"(
      __global__ void k(float* sums, unsigned long* pair) {
        __shared__ __align__(128) unsigned short ones[2048];
        for (int i = threadIdx.x; i < 2048; i += 128) ones[i] = 0x3c00;
        asm volatile("fence.proxy.async;" ::: "memory");
        __syncthreads();
        const unsigned long tile = __cvta_generic_to_shared(ones) >> 4 | 8ul << 16 | 16ul << 32;
        float d[4] = {}, e[4] = {};
        asm volatile("wgmma.fence.sync.aligned;"
                     "wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3}, %4, %4, 1, 1, 1, 0, 0;"
                     "wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                     : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3]) : "l"(tile) : "memory");
        asm("mma.sync.aligned.m16n8k32.row.col.f32.e4m3.e4m3.f32 {%0,%1,%2,%3}, {%4,%4,%4,%4}, {%4,%4}, {%0,%1,%2,%3};"
            : "+f"(e[0]), "+f"(e[1]), "+f"(e[2]), "+f"(e[3]) : "r"(0x38383838));
        sums[0] = d[0];
        sums[1] = e[0];
        asm volatile("{ .reg .b128 v; mov.b128 v, {%1, %2}; atom.exch.b128 v, [%0], v; }" :: "l"(pair), "l"(5ul), "l"(6ul));
      })")
      .launch({.block = 128}, sums, pair);
  EXPECT_THAT(sums.download(), testing::ElementsAre(16, 32));
  EXPECT_THAT(pair.download(), testing::ElementsAre(5, 6));
}

}  // namespace
}  // namespace lanewise
