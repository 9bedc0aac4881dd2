#include <fmt/format.h>

#include <numeric>

#include "support/device_test.h"

namespace lanewise::test {
namespace {

using testing::AllOf;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const char* source = R"(
    __device__ int block_number() {
      return blockIdx.x + gridDim.x * (blockIdx.y + gridDim.y * blockIdx.z);
    }
    __global__ void add(int* out, const int* in, int n) {
      int i = block_number() * blockDim.x + threadIdx.x;
      if (i >= n) return;
      out[i] += in[i] + 3 * blockIdx.y + 7 * blockIdx.z + gridDim.z;
    }
    __global__ void sum(int* out, const int* in, int n) {
      __shared__ int partial[128];
      int i = block_number() * 128 + threadIdx.x;
      partial[threadIdx.x] = i < n ? in[i] : 0;
      __syncthreads();
      if (threadIdx.x >= 32) return;
      int total = 0;
      for (int k = threadIdx.x; k < 128; k += 32) total += partial[k];
      for (int step = 16; step > 0; step /= 2) total += __shfl_down_sync(~0u, total, step);
      if (threadIdx.x == 0) out[block_number()] += total;
    }
    __global__ void leave_early(int* out, const int* in, int n) {
      int i = block_number() * blockDim.x + threadIdx.x;
      if (i >= n) return;
      __syncthreads();
      out[i] += in[i];
    }
    __global__ void take_turns(int* out, const int* in, int n) {
      if (threadIdx.x > 0) return;
      if (block_number() > 0 && block_number() < 50) {
        while (atomicAdd(&out[block_number() - 1 + 64], 0) == 0) {}
      }
      if (block_number() < 50) atomicAdd(&out[block_number() + 64], 1);
    }
    struct Table { int entries[4]; };
    __global__ void change_parameter(int* out, Table table) {
      table.entries[blockIdx.x % 4] += 1;
      out[blockIdx.x] = table.entries[0] + table.entries[1] + table.entries[2] + table.entries[3];
    }
    __global__ void twice(int* out, const int* in) {
      int i = blockIdx.x * blockDim.x + threadIdx.x;
      out[i] = 2 * in[i];
    }
    __global__ void __launch_bounds__(96) bounded(int* out) { out[threadIdx.x] = 1; })";

constexpr int block = 128;
constexpr int many_blocks = 6000;  // more than any GPU holds at once
constexpr int count = many_blocks * block - 77;

auto ignores(const char* hint, const char* reason) {
  return Contains(
      AllOf(Field(&IgnoredHint::name, hint), Field(&IgnoredHint::reason, HasSubstr(reason))));
}

class Hints : public DeviceTest {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (IsSkipped()) return;
    std::vector<int> values(many_blocks * block);
    std::iota(values.begin(), values.end(), 0);
    in = device().upload(values);
    program = compile(source);
  }

  Buffer<int> zeros() const { return device().zeros<int>(in.size()); }
  Kernel hinted(const char* name, std::string_view hints) const {
    return program->kernel(name).with(hints);
  }
  ExecutionPlan plan(const char* name, std::string_view hints) const {
    return hinted(name, hints).prepare({many_blocks, block}, zeros(), in, count).plan();
  }

  // Of two launches and then two runs of a graph, since each must leave the next a fresh start.
  std::vector<int> result(const char* name, std::string_view hints, Dim3 grid = many_blocks) const {
    const Buffer<int> out = zeros();
    const auto launch = [&] { hinted(name, hints).launch({grid, block}, out, in, count); };
    Graph graph(device());
    graph.record(launch);
    const Executable executable = graph.compile();
    for (int i = 0; i < 2; ++i) {
      launch();
      executable.run();
    }
    return out.download();
  }

  // Two maps through a scratch buffer, which become one step.
  Executable fused(std::string_view first, std::string_view second, const Buffer<int>& out) const {
    Graph graph(device());
    const Buffer<int> between = graph.scratch<int>(in.size());
    graph.launch(hinted("twice", first), {many_blocks, block}, between, in);
    graph.launch(hinted("twice", second), {many_blocks, block}, out, between);
    Executable executable = graph.compile();
    EXPECT_EQ(executable.operations().size(), 1);
    return executable;
  }

  Buffer<int> in;
  std::optional<Program> program;
};
LANEWISE_ON_CPU_AND_GPU(Hints);

TEST_P(Hints, ChangeNoResult) {
  const std::vector<int> expected = result("add", "");
  for (const char* hints : {"cache=shared", "cache=l1,priority=3", "persist=in",
                            "persist=out,persist_bytes=4096,scheduling=dynamic"}) {
    EXPECT_TRUE(result("add", hints) == expected) << hints;
  }
}

TEST_P(Hints, SchedulingRunsEachBlockOnce) {
  for (const char* name : {"add", "sum", "leave_early"}) {
    for (const Dim3 grid : {Dim3{many_blocks}, Dim3{25, 30, 8}, Dim3{3}}) {
      const std::vector<int> expected = result(name, "", grid);
      for (const char* hints : {"scheduling=persistent", "scheduling=dynamic"}) {
        EXPECT_TRUE(result(name, hints, grid) == expected) << name << ' ' << hints << ' ' << grid.x;
      }
    }
  }
}

TEST_P(Hints, EachBlockGetsItsOwnParameters) {
  struct Table {
    std::array<int, 4> entries{1, 2, 3, 4};
  };
  const Buffer<int> out = device().zeros<int>(many_blocks);
  hinted("change_parameter", "scheduling=persistent").launch({many_blocks, 1}, out, Table{});
  EXPECT_THAT(out.download(), Each(11));
}

TEST_P(Hints, SchedulingChangesTheDispatch) {
  const ExecutionPlan persistent = plan("sum", "scheduling=persistent,coarsening=1,threads=2");
  const ExecutionPlan dynamic = plan("sum", "scheduling=dynamic,coarsening=1,threads=2");
  EXPECT_EQ(persistent.choices.hints.scheduling, Scheduling::persistent);
  EXPECT_EQ(dynamic.choices.hints.scheduling, Scheduling::dynamic);
  EXPECT_THAT(dynamic.to_string(), HasSubstr("hints     scheduling=dynamic"));
  const int processors = device().properties().processors;
  if (on_gpu()) {
    EXPECT_EQ(persistent.grid, Dim3(processors * persistent.gpu->blocks_per_processor));
    EXPECT_EQ(dynamic.grid, Dim3(processors * dynamic.gpu->blocks_per_processor));
  } else {
    EXPECT_EQ(persistent.choices.dispatch.blocks_per_task, many_blocks / std::min(processors, 2));
    EXPECT_EQ(dynamic.choices.dispatch.blocks_per_task, processors > 1 ? 1 : many_blocks);
  }
}

TEST_P(Hints, BlocksThatWaitForEachOtherAreScheduledOnlyDynamically) {
  EXPECT_THAT(plan("take_turns", "scheduling=persistent").ignored_hints,
              ignores("scheduling", "may wait here"));
  EXPECT_THAT(plan("take_turns", "scheduling=dynamic").ignored_hints, IsEmpty());
  EXPECT_EQ(result("take_turns", "scheduling=dynamic")[64 + 49], 4);
}

TEST_P(Hints, CachePreferenceIsTheDriversCarveOut) {
  for (const auto& [word, percent] :
       {std::pair("none", -1), {"shared", 100}, {"l1", 0}, {"equal", 50}}) {
    const ExecutionPlan made = plan("add", fmt::format("cache={}", word));
    if (on_gpu()) {
      EXPECT_EQ(made.gpu->carveout, percent);
      EXPECT_THAT(made.ignored_hints, IsEmpty());
    } else {
      EXPECT_THAT(made.ignored_hints, ignores("cache", "CPU's caches"));
    }
  }
}

TEST_P(Hints, SurviveFusion) {
  const Buffer<int> out = zeros();
  const Executable executable =
      fused("priority=2,scheduling=dynamic", "cache=l1,persist=out,persist_bytes=65536", out);
  executable.run();
  const Buffer<int> other = zeros();
  executable.bind(out, other);
  executable.run();
  EXPECT_EQ(out.download().back(), 4 * (in.size() - 1));
  EXPECT_TRUE(other.download() == out.download());

  const ExecutionPlan made = executable.plan(0);
  if (on_gpu()) {
    // The window and the priority are read back from the CUDA graph's node.
    EXPECT_EQ(made.choices.hints,
              (LaunchHints{CachePreference::l1, "out", 65536, Scheduling::dynamic, 2}))
        << made.to_string();
    EXPECT_EQ(made.gpu->carveout, 0);
  } else {
    EXPECT_EQ(made.choices.hints, LaunchHints{.scheduling = Scheduling::dynamic});
    EXPECT_THAT(made.ignored_hints, ignores("priority", "all streams alike"));
    EXPECT_THAT(made.to_string(), HasSubstr("persist is ignored: "));
  }
}

TEST_P(Hints, ThatFusionLosesAreReported) {
  const ExecutionPlan made =
      fused("scheduling=dynamic,persist=out", "scheduling=persistent", zeros()).plan(0);
  EXPECT_EQ(made.choices.hints, LaunchHints{.scheduling = Scheduling::dynamic});
  EXPECT_THAT(made.ignored_hints, ignores("scheduling", "fused with an earlier launch"));
  EXPECT_THAT(made.ignored_hints, ignores("persist", on_gpu() ? "has memory" : "CPU"));
}

TEST_P(Hints, AWindowNeedsAPointer) {
  EXPECT_THAT(plan("add", "persist=n").ignored_hints,
              ignores("persist", on_gpu() ? "no pointer parameter 'n'" : "CPU"));
  EXPECT_THAT(plan("add", "persist_bytes=64").ignored_hints,
              ignores("persist_bytes", "no persisting window"));
  EXPECT_THAT([&] { hinted("add", "persist=3"); }, throws<UsageError>("a parameter's name"));
}

TEST_P(Hints, OccupancySuggestsABlockThatFits) {
  const BlockSuggestion plain = hinted("add", "").suggest_block();
  EXPECT_EQ(plain.block, 256);
  EXPECT_EQ(plain.occupancy, 1);
  EXPECT_GE(plain.least_grid, device().properties().processors);
  EXPECT_LE(hinted("bounded", "").suggest_block().block, 96);

  const auto most = static_cast<std::int64_t>(device().properties().max_shared_bytes);
  const BlockSuggestion hungry = hinted("add", "").suggest_block(0, most / 100);
  EXPECT_THAT(hungry.block, testing::AnyOf(32, 64, 96));
  EXPECT_THAT([&] { hinted("add", "").suggest_block(most, 1); },
              throws<UsageError>("shared memory"));
}

class BlockLoops : public testing::Test {
 protected:
  static Launch prepare(const std::string& body, const char* hints) {
    const Device gpu = Device::absent_cuda(90);
    const Kernel kernel = gpu.compile("__global__ void k(int* x) {" + body + "}").kernel("k");
    return kernel.with(hints).prepare({many_blocks, block}, gpu.zeros<int>(1024));
  }
};

TEST_F(BlockLoops, ChangeTheCode) {
  const char* body = "x[blockIdx.y] = threadIdx.x;";
  EXPECT_THAT(prepare(body, "").listing().assembly, HasSubstr("%ctaid.y"));
  EXPECT_THAT(prepare(body, "scheduling=persistent").listing().assembly,
              AllOf(Not(HasSubstr("%ctaid.y")), Not(HasSubstr("atom")), Not(HasSubstr("barrier"))));
  EXPECT_THAT(prepare(body, "scheduling=dynamic").listing().assembly,
              AllOf(Not(HasSubstr("%ctaid")), HasSubstr("atom"), HasSubstr("barrier")));
}

TEST_F(BlockLoops, NeedEveryThreadAtEachWait) {
  const auto obstacles = [](const char* body) {
    return prepare(body, "scheduling=dynamic").plan().ignored_hints;
  };
  for (const char* body : {
           "if (blockIdx.x > x[0]) return; __syncthreads(); x[1] = 1;",
           "if (threadIdx.x < 32) x[1] = __shfl_xor_sync(~0u, x[threadIdx.x], 1);",
           "if (threadIdx.x / 32 == 1) x[1] = __ballot_sync(~0u, x[threadIdx.x]);",
       }) {
    EXPECT_THAT(obstacles(body), IsEmpty()) << body;
  }
  for (const char* body : {
           "if (threadIdx.x >= 64) return; __syncthreads(); x[1] = 1;",
           "if (x[threadIdx.x]) return; x[1] = __shfl_xor_sync(~0u, threadIdx.x, 1);",
           "if (threadIdx.x > 40) return; __syncwarp(); x[1] = 1;",
           "for (int i = threadIdx.x; i < x[0]; i += 128) x[i] = __syncthreads_or(i);",
       }) {
    EXPECT_THAT(obstacles(body), ElementsAre(Field(&IgnoredHint::reason, HasSubstr(":1: some"))))
        << body;
  }
}

}  // namespace
}  // namespace lanewise::test
