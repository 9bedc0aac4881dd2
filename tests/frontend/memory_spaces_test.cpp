#include <bit>

#include "support/device_test.h"

namespace lanewise {
namespace {

using testing::Each;
using testing::ElementsAre;

class MemorySpaces : public test::DeviceTest {};
LANEWISE_ON_EVERY_DEVICE(MemorySpaces);

TEST_P(MemorySpaces, AllExternSharedArraysAreOne) {
  const Buffer<int> out = device().zeros<int>(64);
  kernel(R"(
      __device__ void twice(int t) { extern __shared__ int second[]; second[t] *= 2; }
      __global__ void k(int* out) {
        extern __shared__ int first[];
        extern __shared__ __align__(16) unsigned char bytes[];
        const int t = threadIdx.x;
        first[t] = t;
        twice(t);
        bytes[4 * t + 1] = 1;
        out[t] = first[t] - 2 * t;
      })")
      .launch({1, 64, 256}, out);
  EXPECT_THAT(out.download(), Each(256));
}

TEST_P(MemorySpaces, AtomicSumsFlushDenormalsOnlyInGlobalMemory) {
  const Program program = compile(R"(
      template <bool in_shared> __global__ void direct(float* sum, float value) {
        __shared__ float kept;
        if (threadIdx.x == 0) kept = *sum;
        __syncthreads();
        atomicAdd(in_shared ? &kept : sum, value);
        __syncthreads();
        if (in_shared && threadIdx.x == 0) *sum = kept;
      }
      __global__ void only_sums(float* sum, float value) { atomicAdd(sum, value); }
      __global__ void either(float* sum, float value, bool in_shared) {
        __shared__ float kept;
        if (threadIdx.x == 0) kept = *sum;
        __syncthreads();
        atomicAdd(in_shared ? &kept : sum, value);
        __syncthreads();
        if (in_shared && threadIdx.x == 0) *sum = kept;
      })");
  constexpr std::uint32_t least_normal = 1 << 23, minus = 1U << 31;
  struct Case {
    std::uint32_t start, value;
    int threads;
    std::uint32_t global, shared;
  };
  for (const Case& each : {Case{0, 1 << 20, 64, 0, 4 * least_normal},
                           Case{5, least_normal, 1, least_normal, least_normal + 5},
                           Case{least_normal, minus | (least_normal + 3), 1, minus, minus | 3}}) {
    const auto sum_with = [&](const char* name, auto... more) {
      const Buffer<std::uint32_t> sum = device().upload(std::array{each.start});
      program.kernel(name).launch({.block = each.threads}, sum.as<float>(),
                                  std::bit_cast<float>(each.value), more...);
      return sum.download()[0];
    };
    EXPECT_EQ(sum_with("only_sums"), each.global);
    EXPECT_EQ(sum_with("direct<false>"), each.global);
    EXPECT_EQ(sum_with("either", false), each.global);
    EXPECT_EQ(sum_with("direct<true>"), each.shared);
    EXPECT_EQ(sum_with("either", true), each.shared);
  }
}

TEST_P(MemorySpaces, TheHostReadsConstVariables) {
  const Program program = compile(R"(
      __constant__ const int indexed[2] = {1, 2};
      __constant__ const int folded = 3;
      __device__ const float unused[2] = {4, 5};
      __device__ const int pointed_to = 6;
      __device__ const int* pointer = &pointed_to;
      __global__ void k(int* out) { *out = indexed[*out] + folded + *pointer; })");
  EXPECT_THAT(program.symbol<const int>("indexed").download(), ElementsAre(1, 2));
  EXPECT_THAT(program.symbol<const int>("folded").download(), ElementsAre(3));
  EXPECT_THAT(program.symbol<const float>("unused").download(), ElementsAre(4, 5));
  EXPECT_THAT(program.symbol<const int>("pointed_to").download(), ElementsAre(6));
  EXPECT_TRUE(program.symbol("pointed_to").is_read_only());
  EXPECT_THAT([&] { program.write_symbol("folded", 7); }, test::throws<UsageError>("const"));
  const Buffer<int> out = device().zeros<int>(1);
  program.kernel("k").launch({}, out);
  EXPECT_THAT(out.download(), ElementsAre(10));
}

TEST_P(MemorySpaces, AConstantThatIsChangedThroughItsAddressIsSeen) {
  const Program program =
      compile("__constant__ int gain = 1; __global__ void k(int* out) { *out = gain; }");
  const Buffer<int> out = device().zeros<int>(1);
  const Buffer<int> alias = device().view(program.symbol<int>("gain").data(), 1);
  for (const int gain : {2, 3}) {
    alias.write(std::array{gain});
    program.kernel("k").launch({}, out);
    EXPECT_THAT(out.download(), ElementsAre(gain));
  }
}

TEST_P(MemorySpaces, WhatAVariableOrAHandleRefersToStaysAlive) {
  const Program program = compile(R"(
      __constant__ struct { cudaTextureObject_t texture; const float* values; } stored;
      __global__ void k(float* out, cudaTextureObject_t number) {
        *out = tex1Dfetch<float>(stored.texture, 1) + stored.values[1] + tex1Dfetch<float>(number, 1);
      })");
  const auto filled = [](float value) { return device().upload(std::vector(256, value)); };
  program.write_symbol("stored", Argument::elements({Texture(filled(1), {256}), filled(2)}));
  const Buffer<float> kept = filled(4);
  const std::uint64_t handle = Texture(kept, {256}).handle();
  EXPECT_EQ(Texture(kept, {256}).handle(), handle);
  device().synchronize();
  std::vector<Texture> successors;
  successors.reserve(4);
  for (int i = 0; i < 4; ++i) successors.emplace_back(filled(100), TextureShape{256});
  const Buffer<float> out = filled(0).slice(0, 1);
  program.kernel("k").launch({}, out, handle);
  EXPECT_THAT(out.download(), ElementsAre(7));
}

}  // namespace
}  // namespace lanewise
