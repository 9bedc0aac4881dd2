// Labels and branches of inline PTX, within one asm statement and between several.

#include <fmt/format.h>

#include "support/device_test.h"

namespace lanewise {
namespace {

std::string kernel_with(std::string_view body) {
  return fmt::format("__global__ void k(int* out) {{ const int t = threadIdx.x;\n{} }}", body);
}

class PtxBranches : public test::DeviceTest {
 protected:
  static void expect(std::string_view body, const std::function<int(int)>& result_of_thread) {
    const auto out = device().zeros<int>(40);
    kernel(kernel_with(body)).launch({.block = 40}, out);
    std::vector<int> expected(40);
    for (int t = 0; t < 40; ++t) expected[t] = result_of_thread(t);
    EXPECT_EQ(out.download(), expected);
  }
};
LANEWISE_ON_EVERY_DEVICE(PtxBranches);

constexpr std::string_view skipped_store = R"(
  asm volatile("{ .reg .pred p; setp.lt.s32 p, %0, 8; @p bra SKIP;" :: "r"(t));
  asm volatile("st.u32 [%0], 5;" :: "l"(out + t) : "memory");
  asm volatile("SKIP: }" ::: "memory");
  out[t] += t;)";

TEST_P(PtxBranches, SkipOtherStatements) {
  expect(skipped_store, [](int t) { return t < 8 ? t : t + 5; });
}

TEST(PtxBranchesForAbsentGpu, SkipNoAddressThatIsUsedLater) {
  const Device gpu = Device::absent_cuda(90);
  const Kernel kernel = gpu.compile(kernel_with(skipped_store)).kernel("k");
  const std::string ptx = kernel.prepare({.block = 40}, gpu.zeros<int>(40)).listing().assembly;
  EXPECT_THAT(ptx, testing::ContainsRegex("bra SKIP;(\\s|// [a-z ]*)*st.u32"));
}

TEST_P(PtxBranches, ChooseBetweenTwoWays) {
  expect(R"(
    asm volatile("{ .reg .pred p; .reg .b32 x; setp.lt.s32 p, %0, 8; @p bra ELSE;" :: "r"(t));
    asm volatile("mov.b32 x, %0; bra END;" :: "r"(t * 3));
    asm volatile("ELSE: mov.b32 x, %0;" :: "r"(t * 3 + 100));
    asm volatile("END: st.u32 [%0], x; }" :: "l"(out + t) : "memory");)",
         [](int t) { return t * 3 + (t < 8 ? 100 : 0); });
}

TEST_P(PtxBranches, LoopOverSeveralStatements) {
  expect(R"(
    asm volatile("{ .reg .pred p; .reg .b32 i; mov.b32 i, 0; AGAIN:");
    asm volatile("red.add.u32 [%0], i;" :: "l"(out + t) : "memory");
    asm volatile("add.s32 i, i, 1; setp.le.s32 p, i, %0; @p bra AGAIN; }" :: "r"(t));)",
         [](int t) { return t * (t + 1) / 2; });
}

TEST_P(PtxBranches, FindTheLabelOfTheInnermostScope) {
  expect(R"(
    asm volatile("{ .reg .pred p; .reg .b32 x; mov.b32 x, 0; setp.lt.s32 p, %0, 8;" :: "r"(t));
    asm volatile("{ @p bra L; add.s32 x, x, 1; L: } { @!p bra L; add.s32 x, x, 2;");
    asm volatile("L: add.s32 x, x, 4; } @p bra L; add.s32 x, x, 8;");
    asm volatile("L: st.u32 [%0], x; }" :: "l"(out + t) : "memory");)",
         [](int t) { return t < 8 ? 6 : 13; });
}

// On a GPU this depends on the registers that the compiler chooses.
class PtxBranchesOnCpu : public PtxBranches {};
LANEWISE_ON_TARGETS(PtxBranchesOnCpu, test::cpu_vector, test::cpu_fibers);

TEST_P(PtxBranchesOnCpu, LeaveSkippedOperandsAsTheyWere) {
  expect(R"(
    int x = t;
    asm volatile("{ .reg .pred p; setp.lt.s32 p, %0, 8; add.s32 %0, %0, 100; @p bra END;" : "+r"(x));
    asm volatile("add.s32 %0, %0, 1000; setp.lt.s32 p, %1, 16; @p bra END;" : "+r"(x) : "r"(t));
    asm volatile("add.s32 %0, %0, 10000;" : "+r"(x));
    asm volatile("END: }");
    out[t] = x;)",
         [](int t) {
           return t + (t < 8 ? 100 : t < 16 ? 1100 : 11100);
         });
}

TEST(PtxBranchesWithoutAMeaning, AreRefusedWithTheirLine) {
  const std::pair<const char*, const char*> cases[] = {
      {R"(asm("{ L: }"); asm("bra L;");)", "unknown label 'L'"},
      {R"(asm("L:"); asm("bra L;"); asm("L:");)", "repeated label 'L'"},
      {R"(asm("bra L;"); int x = atomicAdd(out, 1); asm("L:"); *out = x;)", "used afterwards"},
      {R"(asm("L:"); asm volatile("add.s32 %0, %0, 1; bra L;" : "+r"(*out));)", "'+' operand"}};
  for (const auto& [body, reason] : cases) {
    EXPECT_THAT([&] { Device::cpu().compile(kernel_with(body)).kernel("k").compile(32); },
                test::throws<CompileError>(":2", reason, "not supported on the CPU"));
  }
}

}  // namespace
}  // namespace lanewise
