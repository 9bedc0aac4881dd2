// The analysis and the remarks in a plan, for a launch and for a graph's steps.

#include "support/device_test.h"

namespace lanewise {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::EndsWith;
using testing::Field;
using testing::HasSubstr;

constexpr const char* source = R"(#define INDEX int i = blockIdx.x * blockDim.x + threadIdx.x
__global__ void saxpy(int n, float a, const float* x, float* y) {
  INDEX; if (i < n) y[i] = a * x[i] + y[i];
}
__global__ void twice(int n, const float* x, float* y) { INDEX; if (i < n) y[i] = 2 * x[i]; }
__global__ void look_up(const int* at, const float* x, float* y) {
  INDEX; y[i] = x[at[i]];
}
__global__ void row_sums(const float* x, float* y, int columns) {
  __shared__ float total;
  float sum = 0;
  for (int j = threadIdx.x; j < columns; j += 32) sum += x[blockIdx.x * columns + j];
  for (int step = 16; step > 0; step /= 2) sum += __shfl_down_sync(~0u, sum, step);
  if (threadIdx.x == 0) total = sum;
  __syncthreads();
  y[blockIdx.x] = total;
}
__global__ void halve(float* y) { INDEX; while (y[i] > 1) y[i] *= 0.5f; }
__global__ void await(int* flag) {
  while (atomicAdd(flag, 0) == 0) {}
})";

auto access(const char* line, const char* pointer, bool writes, AccessPattern pattern) {
  return AllOf(Field(&AccessInfo::place, EndsWith(line)), Field(&AccessInfo::pointer, pointer),
               Field(&AccessInfo::writes, writes), Field(&AccessInfo::pattern, pattern));
}

auto remark(const char* line, const char* text) {
  return AllOf(Field(&Remark::place, EndsWith(line)), Field(&Remark::text, HasSubstr(text)));
}

class PlanAnalysis : public test::DeviceTest {
 protected:
  static Buffer<float> floats(std::size_t count = 1024) { return device().zeros<float>(count); }
};
LANEWISE_ON_CPU_AND_GPU(PlanAnalysis);

TEST_P(PlanAnalysis, CountsOnlyTheThreadsThatWork) {
  const WorkAnalysis work =
      *kernel(source, "saxpy").prepare({4, 256}, 1000, 2.0F, floats(), floats()).plan().analysis;
  EXPECT_EQ(work.kind, OperationKind::elementwise);
  EXPECT_EQ(work.float_operations, 2000);
  EXPECT_TRUE(work.is_count_known);
  EXPECT_EQ(work.bytes_read, 8000);
  EXPECT_EQ(work.bytes_written, 4000);
  EXPECT_DOUBLE_EQ(work.arithmetic_intensity(), 1.0 / 6);
  EXPECT_EQ(work.divergent_branches, 1);
  EXPECT_EQ(work.barriers, 0);
  using enum AccessPattern;
  EXPECT_THAT(work.accesses,
              ElementsAre(access(":3", "x", false, coalesced), access(":3", "y", false, coalesced),
                          access(":3", "y", true, coalesced)));
}

TEST_P(PlanAnalysis, CountsLoopsAndBarriers) {
  const WorkAnalysis work =
      *kernel(source, "row_sums").prepare({8, 32}, floats(), floats(8), 128).plan().analysis;
  EXPECT_EQ(work.float_operations, 8 * (128 + 32 * 5));
  EXPECT_TRUE(work.is_count_known);
  EXPECT_EQ(work.barriers, 1);
  EXPECT_EQ(work.branches, 3);
  EXPECT_EQ(work.divergent_branches, 2);
}

TEST_P(PlanAnalysis, SaysWhenTheDataDecides) {
  EXPECT_FALSE(kernel(source, "halve").prepare({4, 256}, floats()).plan().analysis->is_count_known);
}

TEST_P(PlanAnalysis, RemarksNameTheirLines) {
  const ExecutionPlan gathers =
      kernel(source, "look_up")
          .with("lanes=16")
          .prepare({4, 256}, device().zeros<int>(1024), floats(), floats())
          .plan();
  EXPECT_THAT(gathers.analysis->accesses,
              Contains(access(":7", "x", false, AccessPattern::gather)));
  if (on_gpu()) return;
  EXPECT_THAT(gathers.remarks, Contains(remark(":7", "gathers")));
  EXPECT_THAT(kernel(source, "await").prepare({}, device().zeros<int>(1)).plan().remarks,
              Contains(remark(":20", "runs warp by warp because a loop waits")));
}

TEST_P(PlanAnalysis, AFusedStepFollowsItsLaunchesChoices) {
  const Kernel twice = kernel(source, "twice");
  Graph graph(device());
  const Buffer<float> between = graph.scratch<float>(1024);
  graph.launch(twice.with("lanes=8"), {4, 256}, 1024, floats(), between);
  graph.launch(twice.with("lanes=32,optimization=O2"), {4, 256}, 1024, between, floats());
  const Executable executable = graph.compile();
  ASSERT_EQ(executable.operations().size(), 1);

  const ExecutionPlan plan = executable.plan(0);
  EXPECT_EQ(plan.requested.to_string(), "optimization=O2,lanes=8");
  EXPECT_EQ(plan.analysis->float_operations, 2048);
  EXPECT_EQ(plan.analysis->bytes(), 8192);
  EXPECT_EQ(plan.analysis->accesses.size(), 2);
  EXPECT_THAT(executable.listing(0).ir, HasSubstr(on_gpu() ? "ptx_kernel" : "<8 x float>"));
  EXPECT_THAT([&] { executable.plan(1); }, test::throws<UsageError>("no step 1"));
}

}  // namespace
}  // namespace lanewise
