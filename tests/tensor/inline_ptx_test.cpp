// The instructions' results are checked against a GPU's in conformance/ptx.

#include <fmt/format.h>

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

}  // namespace
}  // namespace lanewise
