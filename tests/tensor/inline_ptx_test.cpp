// The instructions' results are checked against a GPU's in conformance/ptx.

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <random>

#include "support/device_test.h"

namespace lanewise {
namespace {

std::string kernel_with(std::string_view ptx) {
  return fmt::format("__global__ void k(int* p) {{\n asm(\"{}\" : \"+r\"(*p) : \"l\"(p)); }}", ptx);
}

TEST(InlinePtx, WhatTheCpuLacksIsNamedWithItsLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"mov.u32 %0, 1; suld.b.1d.b32.trap %0, [%1];", "'suld.b.1d.b32.trap'"},
      {"add.s32.unheard_of %0, %0, 1;", "'add.s32.unheard_of'"},
      {"ld.param.u32 %0, [%1];", "'ld.param.u32'"},
      {"cp.async.bulk.commit_group;", "'cp.async.bulk.commit_group'"},
      {"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0}, {%0}, {%0}, {%0};", "'mma.sync"},
      {"add.s32 %0, %0;", "'add.s32'"},
      {"add.s32 %0, %0, (1;", "'add.s32 $0, $0, (1'"},
      {"mov.u32 %0, %%gridid;", "'%gridid'"},
      {"{ .reg .b32 t; } mov.b32 %0, t;", "'t'"},
      {".reg .v4 .b32 t;", ".reg .v4"},
      {"wmma.load.a.sync.aligned.row.m16n16k16.f16 {%0}, [%1];", "'wmma.load.a"},
      {"wmma.load.a.sync.aligned.col.m8n8k32.s4 {%0}, [%1];", "'wmma.load.a"},
      {"wmma.mma.sync.aligned.row.col.m8n8k4.rz.f64.f64.f64.f64 {%1, %1}, {%1}, {%1}, {%1, %1};",
       ".rz."},
      {"cvt.rn.e4m3x2.f32 %0, %0, %0;", "'cvt.rn.e4m3x2.f32'"},
      {"bra elsewhere;", "branch"},
      {"}", "unmatched"}};
  for (const auto& [ptx, construct] : cases) {
    EXPECT_THAT([&] { Device::cpu().compile(kernel_with(ptx)).kernel("k").compile(32); },
                test::throws<CompileError>(":2", construct, "not supported on the CPU"));
  }
}

TEST(InlinePtx, AGpuTakesInstructionsNewerThanItsArchitecture) {
  const Device gpu = Device::absent_cuda(80);
  const Kernel kernel = gpu.compile(kernel_with("ld.global.L2::128B.u32 %0, [%1];")).kernel("k");
  EXPECT_THAT(kernel.prepare({.block = 32}, gpu.zeros<int>(1)).listing().assembly,
              testing::AllOf(testing::HasSubstr("L2::128B"), testing::HasSubstr(".version 7.8")));
}

class PtxMemory : public test::DeviceTest {};
LANEWISE_ON_EVERY_DEVICE(PtxMemory);

TEST_P(PtxMemory, AnIntegerMayAddressAnotherArgument) {
  const auto cell = device().zeros<int>(1);
  const auto out = device().zeros<int>(1);
  kernel(R"(__global__ void k(const int* cell, unsigned long long address, int* out) {
    const int before = *cell;
    asm volatile("st.global.u32 [%0], 7;" : : "l"(address) : "memory");
    *out = *cell - before;
  })")
      .launch({}, cell, reinterpret_cast<std::uintptr_t>(cell.data()), out);
  EXPECT_THAT(out.download(), testing::ElementsAre(7));
}

TEST_P(PtxMemory, StmatrixTransposes) {
  if (on_gpu() && device().properties().compute_capability < 90) GTEST_SKIP() << "needs sm_90";
  const auto out = device().zeros<short>(64);
  kernel(R"(__global__ void k(short* out) {
    __shared__ __align__(16) short tile[64];
    const unsigned t = threadIdx.x, row = __cvta_generic_to_shared(tile + t % 8 * 8);
    asm volatile("stmatrix.sync.aligned.m8n8.x1.trans.shared.b16 [%0], {%1};"
                 : : "r"(row), "r"(2 * t | (2 * t + 1) << 16) : "memory");
    __syncwarp();
    out[t] = tile[t], out[t + 32] = tile[t + 32];
  })")
      .launch({.block = 32}, out);
  std::vector<short> expected(64);
  for (int i = 0; i < 64; ++i) expected[i] = static_cast<short>(i % 8 * 8 + i / 8);
  EXPECT_EQ(out.download(), expected);
}

class PtxVideo : public test::DeviceTest {};
LANEWISE_ON_EVERY_DEVICE(PtxVideo);

TEST_P(PtxVideo, PartsOfWordsAreSeparate) {
  const auto out = device().zeros<unsigned>(7);
  kernel(R"(
    #define OP(text) asm(text " %0, %1, %2, %3;" : "=r"(*out++) : "r"(a), "r"(b), "r"(100))
    __global__ void k(unsigned* out, unsigned a, unsigned b) {
      OP("vabsdiff4.u32.u32.u32.add"); OP("vadd4.u32.u32.u32.sat"); OP("vsub4.s32.s32.s32.sat");
      OP("vavrg4.s32.s32.s32"); OP("vmin2.s32.s32.s32"); OP("vmax2.u32.u32.u32");
      OP("vabsdiff.u32.u32.u32.add");
    })")
      .launch({}, out, 0x80f00105u, 0x01f10302u);
  EXPECT_THAT(out.download(), testing::ElementsAre(233, 0x81ff0407, 0x80fffe03, 0xc0f00204,
                                                   0x80f00105, 0x80f00302, 0x7efefe67));
}

class PtxInstructions : public test::DeviceTest {
 protected:
  static bool lacks(int capability) {
    return on_gpu() && device().properties().compute_capability < capability;
  }
};
LANEWISE_ON_EVERY_DEVICE(PtxInstructions);

TEST_P(PtxInstructions, HintsChangeNothingElse) {
  if (lacks(80)) GTEST_SKIP() << "needs sm_80";
  const auto data = device().upload(std::vector(64, 3));
  kernel(R"(__global__ void k(int* data) {
    asm volatile("applypriority.global.L2::evict_normal [%0], 128; discard.global.L2 [%0 + 128], 128;"
                 "pmevent 1; pmevent.mask 3;" :: "l"(data) : "memory");
    data[0] += data[1];
  })")
      .launch({}, data);
  EXPECT_THAT(data.slice(0, 2).download(), testing::ElementsAre(6, 3));
}

TEST_P(PtxInstructions, PackingSaturates) {
  const auto out = device().zeros<unsigned>(8);
  kernel(R"(
    #define PACK(type) asm("cvt.pack.sat." type ".s32 %0, %1, %2;" : "=r"(*out++) : "r"(a), "r"(b))
    #define SHIFT_IN(type) \
      asm("cvt.pack.sat." type ".s32.b32 %0, %1, %2, %3;" : "=r"(*out++) : "r"(a), "r"(b), "r"(0x123))
    __global__ void k(unsigned* out, int a, int b) {
      PACK("u16"); PACK("s16");
      SHIFT_IN("u8"); SHIFT_IN("s8"); SHIFT_IN("u4"); SHIFT_IN("s4"); SHIFT_IN("u2"); SHIFT_IN("s2");
    })")
      .launch({}, out, 40000, -5);
  EXPECT_THAT(out.download(), testing::ElementsAre(0x9c400000, 0x7ffffffb, 0x123ff00, 0x1237ffb,
                                                   0x123f0, 0x1237b, 0x123c, 0x1236));
}

TEST_P(PtxInstructions, ConversionsStayFiniteIfAsked) {
  if (lacks(80)) GTEST_SKIP() << "needs sm_80";
  const auto out = device().zeros<unsigned>(4);
  kernel(R"(__global__ void k(unsigned* out, float low, float x) {
    asm("cvt.rn.satfinite.f16x2.f32 %0, %1, %2;" : "=r"(out[0]) : "f"(low), "f"(x));
    asm("cvt.rn.satfinite.bf16x2.f32 %0, %1, %2;" : "=r"(out[1]) : "f"(low), "f"(x));
    asm("cvt.rn.relu.satfinite.f16x2.f32 %0, %1, %2;" : "=r"(out[2]) : "f"(low), "f"(-low));
    asm("cvt.rna.satfinite.tf32.f32 %0, %1;" : "=r"(out[3]) : "f"(low));
  })")
      .launch({}, out, -std::numeric_limits<float>::infinity(), 1.5F);
  EXPECT_THAT(out.download(), testing::ElementsAre(0xfbff3e00, 0xff7f3fc0, 0x7bff, 0xff7fe000));
}

// The header's results are checked against a GPU's, and it has no PTX on the CPU.
TEST_P(PtxInstructions, EightBitFloatsAreThoseOfTheHeader) {
  if (lacks(89)) GTEST_SKIP() << "needs sm_89";
  const auto got = device().zeros<unsigned>(6 << 16), expected = device().zeros<unsigned>(6 << 16);
  kernel(R"(
    #include <cuda_fp8.h>
    #define BOTH(ptx, format) \
      asm("cvt.rn.satfinite." ptx ".f32 %0, %1, %2;" : "=h"(pair) : "f"(x.y), "f"(x.x)); \
      *got++ = pair, *expected++ = __nv_cvt_float2_to_fp8x2(x, __NV_SATFINITE, format); \
      asm("cvt.rn.satfinite." ptx ".f16x2 %0, %1;" : "=h"(pair) : "r"(bits | 0x3c000000)); \
      *got++ = pair, *expected++ = __nv_cvt_halfraw2_to_fp8x2({bits, 0x3c00}, __NV_SATFINITE, format); \
      asm("cvt.rn.f16x2." ptx " %0, %1;" : "=r"(*got++) : "h"(bits)); \
      *expected++ = __builtin_bit_cast(unsigned, __nv_cvt_fp8x2_to_halfraw2(bits, format));
    __global__ void k(unsigned* got, unsigned* expected) {
      unsigned short bits = blockIdx.x * 256 + threadIdx.x, pair;
      const float2 x{__half2float(__ushort_as_half(bits)), __uint_as_float(bits * 0x10001u)};
      got += 6 * bits, expected += 6 * bits;
      BOTH("e4m3x2", __NV_E4M3) BOTH("e5m2x2", __NV_E5M2)
    })")
      .launch({.grid = 256, .block = 256}, got, expected);
  EXPECT_EQ(got.download(), expected.download());
}

// The CPU starts a block in another way if it may wait, is cooperative or is checked.
TEST_P(PtxInstructions, TheSizeOfDynamicSharedMemoryIsThatOfEachLaunch) {
  constexpr std::string_view source =
      R"(template <bool waits> __global__ void k(volatile int* out) {
    int bytes;
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(bytes));
    while (waits && blockIdx.x == 1 && out[0] == 0) {}
    out[blockIdx.x] = bytes;
  })";
  const auto check = [&](const Kernel& kernel, LaunchConfig config) {
    const auto out = device().zeros<int>(2);
    kernel.launch(config, out);
    EXPECT_THAT(out.download(), testing::Each(config.shared_bytes));
  };
  const Kernel plain = kernel(source, "k<false>");
  check(plain, {.grid = 2, .shared_bytes = 96});
  check(plain, {.grid = 2, .shared_bytes = 4096});
  check(plain, {.grid = 2, .shared_bytes = 32, .cooperative = true});
  check(kernel(source, "k<true>"), {.grid = 2, .shared_bytes = 64});
  if (on_gpu()) return;
  check(device().compile(source, {.check = true}).kernel("k<false>"),
        {.grid = 2, .shared_bytes = 16});
}

TEST_P(PtxInstructions, MovmatrixTransposes) {
  std::vector<short> tiles(128), expected(128);
  for (int i = 0; i < 128; ++i) {
    tiles[i] = expected[i / 64 * 64 + i % 8 * 8 + i / 8 % 8] = static_cast<short>(-i);
  }
  const auto data = device().upload(tiles);
  kernel(R"(__global__ void k(short* tiles) {
    asm("movmatrix.sync.aligned.m8n8.trans.b16 %0, %0;" : "+r"(((unsigned*)tiles)[threadIdx.x]));
  })")
      .launch({.block = 64}, data);
  EXPECT_EQ(data.download(), expected);
}

TEST_P(PtxInstructions, OneLaneIsElected) {
  if (lacks(90)) GTEST_SKIP() << "needs sm_90";
  const auto out = device().zeros<int>(2);
  kernel(R"(__global__ void k(int* out) {
    asm volatile("griddepcontrol.launch_dependents; griddepcontrol.wait;" ::: "memory");
    int leader, is_chosen;
    asm volatile("{ .reg .pred p; elect.sync %0|p, -1; selp.b32 %1, 1, 0, p; }"
                 : "=r"(leader), "=r"(is_chosen));
    atomicAdd(out, is_chosen);
    atomicAdd(out + 1, is_chosen && leader == threadIdx.x % 32);
  })")
      .launch({.block = 96}, out);
  EXPECT_THAT(out.download(), testing::ElementsAre(3, 3));
}

TEST_P(PtxInstructions, ProductsOfBitsCount) {
  if (lacks(80)) GTEST_SKIP() << "needs sm_80";
  std::vector<unsigned> words(192);  // a has 16 rows of 8 words, and b 8 columns
  std::ranges::generate(words, std::mt19937(1));
  const auto out = device().zeros<int>(256);
  kernel(R"(
    #define COUNT(operation, out) \
      asm("mma.sync.aligned.m16n8k256.row.col.s32.b1.b1.s32." operation ".popc {%0, %1, %2, %3}," \
          " {%4, %5, %6, %7}, {%8, %9}, {%10, %10, %10, %10};" \
          : "=r"((out)[0]), "=r"((out)[1]), "=r"((out)[64]), "=r"((out)[65]) \
          : "r"(in[0]), "r"(in[64]), "r"(in[4]), "r"(in[68]), "r"(in[128]), "r"(in[132]), "r"(7))
    __global__ void k(const unsigned* in, int* out) {
      in += threadIdx.x / 4 * 8 + threadIdx.x % 4, out += 2 * threadIdx.x;
      COUNT("and", out); COUNT("xor", out + 128);
    })")
      .launch({.block = 32}, device().upload(words), out);
  std::vector<int> expected(256, 7);
  for (int i = 0; i < 128; ++i) {
    for (int k = 0; k < 8; ++k) {
      const unsigned a = words[i / 8 * 8 + k], b = words[128 + i % 8 * 8 + k];
      expected[i] += std::popcount(a & b);
      expected[128 + i] += std::popcount(a ^ b);
    }
  }
  EXPECT_EQ(out.download(), expected);
}

}  // namespace
}  // namespace lanewise
