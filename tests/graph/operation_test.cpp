#include "graph_test.h"

namespace lanewise::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class Operations : public GraphTest {};
LANEWISE_ON_CPU_AND_GPU(Operations);

TEST_P(Operations, DependenciesFollowByteRanges) {
  graph.launch(scale, each, y, x, 1.0, 500);
  graph.launch(scale, each, y.slice(500), x, 1.0, 500);
  graph.launch(add, each, y.slice(499), x, 1);
  graph.fill(x.slice(500), 0);
  graph.copy(x.slice(0, 1), y.slice(999));
  const std::vector<Operation> nodes = graph.operations();
  EXPECT_THAT(nodes[1].dependencies, IsEmpty());
  EXPECT_THAT(nodes[2].dependencies, ElementsAre(0));
  EXPECT_THAT(nodes[3].dependencies, IsEmpty());
  EXPECT_THAT(nodes[4].dependencies, ElementsAre(0, 1, 2));
}

TEST_P(Operations, ANodeDescribesItself) {
  graph.label(x, "x", {10, 100});
  graph.launch(scale, each, y.slice(100), x, graph.parameter(0.1F), 900);
  const Operation node = graph.operations().at(0);
  EXPECT_EQ(node.name, "scale");
  EXPECT_EQ(node.kernel->name(), "scale");
  EXPECT_EQ(node.config, each);
  EXPECT_EQ(node.kind, OperationKind::elementwise);
  EXPECT_EQ(node.pattern, AccessPattern::coalesced);
  EXPECT_FALSE(node.is_fused());
  EXPECT_THAT(node.input_dimensions(), ElementsAre(Dimensions{10, 100}));
  EXPECT_THAT(node.output_dimensions(), ElementsAre(Dimensions{900}));
  EXPECT_EQ(node.arguments[1].name, "from");
  EXPECT_EQ(node.arguments[1].buffer.address(), x.address());
  EXPECT_EQ(node.arguments[1].bytes_read, 3600);
  EXPECT_EQ(node.arguments[1].pattern, AccessPattern::coalesced);
  EXPECT_EQ(node.arguments[2].value, "0.1");
}

TEST_P(Operations, PatternsSeeThroughCooperativeGroups) {
  const Kernel by_tiles = kernel(R"(
      #include <cooperative_groups.h>
      namespace cg = cooperative_groups;
      __global__ void k(float* to, const float* from) {
        const auto warp = cg::tiled_partition<32>(cg::this_thread_block());
        const int row = blockIdx.x * warp.meta_group_size() + warp.meta_group_rank();
        to[row * 32 + warp.thread_rank()] = from[warp.thread_rank() * 8 + row];
      })");
  graph.launch(by_tiles, {2, 128}, y, x);
  const Operation node = graph.operations().at(0);
  EXPECT_EQ(node.arguments[0].pattern, AccessPattern::coalesced);
  EXPECT_EQ(node.arguments[1].pattern, AccessPattern::strided);
}

TEST_P(Operations, ExplainFoldsStepsThatRepeat) {
  const Kernel prints = kernel(R"(__global__ void k(float* x) { if (*x < 0) printf("?"); ++*x; })");
  for (int i = 0; i < 50; ++i) {
    graph.launch(add, each, y, x, 1000);
    graph.launch(prints, {1, 1}, y);
  }
  const std::string text = graph.compile().explain();
  EXPECT_THAT(text, HasSubstr("steps 3 to 100: as steps 1 to 2 over and over"));
  EXPECT_THAT(text, HasSubstr("the same holds for 4"));
  EXPECT_LT(std::ranges::count(text, '\n'), 70) << text;
}

TEST_P(Operations, ArgumentsShowTheirValues) {
  const Kernel mixed = kernel(R"(
      #include <cuda_bf16.h>
      #include <cuda_fp16.h>
      struct Batch { short count; const float* rows[2]; };
      __device__ float sums[2][3];
      __global__ void k(Batch batch, half h, __nv_bfloat16 b, bool flag, float2 plain) {
        sums[1][2] = batch.rows[0][0];
      })");
  graph.label(x, "x");
  graph.launch(mixed, {}, Argument::elements({-3, Argument::elements({x.slice(2), nullptr})}), -1.5,
               256, true, Argument::elements({1, 2}));
  const Operation node = graph.operations().at(0);
  std::vector<std::string> shown;
  shown.reserve(node.arguments.size());
  for (const auto& argument : node.arguments) shown.push_back(argument.name + "=" + argument.value);
  EXPECT_THAT(shown,
              ElementsAre("batch.count=-3", "batch.rows[0]=x + 8 bytes", "batch.rows[1]=nullptr",
                          "h=-1.5", "b=256", "flag=true", "plain={...}", "sums=sums"));
  EXPECT_THAT(node.output_dimensions(), ElementsAre(Dimensions{2, 3}));
}

TEST_P(Operations, AFusedStepNamesItsOriginals) {
  const auto t = graph.scratch<float>(n);
  graph.launch(scale, each, t, x, 2.0, n);
  graph.launch(scale, each, y, t, 3.0, n);
  const Executable executable = graph.compile();
  const Operation step = executable.operations().at(0);
  EXPECT_TRUE(step.is_fused());
  EXPECT_EQ(step.kind, OperationKind::fused);
  EXPECT_THAT(step.originals, ElementsAre(0, 1));
  EXPECT_EQ(executable.originals()[1].arguments[2].value, "3");
  EXPECT_EQ(step.bytes_saved, 2 * t.size_bytes());
  ASSERT_EQ(step.arguments.size(), 2);
  EXPECT_EQ(step.arguments[0].buffer.address(), x.address());
  EXPECT_EQ(step.arguments[1].buffer.address(), y.address());
  EXPECT_THAT(executable.explain(), HasSubstr("2 nodes in 1 step, saving 8 kB"));
}

TEST_P(Operations, LabelsStayTextInADrawing) {
  graph.label(x, "\"]; \\N &lt;");
  graph.copy(y, x);
  EXPECT_THAT(graph.compile().to_dot(), HasSubstr(R"(\"]; \\N &amp;lt;)"));
}

}  // namespace
}  // namespace lanewise::test
