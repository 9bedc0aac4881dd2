// The order in which nested grids run.

#include <random>

#include "nested/nested_test.h"

namespace lanewise::test {
namespace {

using testing::Each;
using testing::ElementsAre;

class NestedOrder : public NestedTest {};
LANEWISE_ON_EVERY_DEVICE(NestedOrder);

// `append` writes a digit after those in a number, from the depth that it is told.
constexpr const char* digits = R"(
  __global__ void append(int* number, int digit, int depth) {
    if (depth == 0) *number = *number * 10 + digit;
    else append<<<1, 1, 0, cudaStreamFireAndForget>>>(number, digit, depth - 1);
  })";

TEST_P(NestedOrder, AStreamWaitsForEachGridsDescendants) {
  const std::string source = std::string(digits) + R"(
    __global__ void parent(int* numbers) {
      cudaStream_t stream = 0;
      if (blockIdx.x % 2) cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
      for (int i = 1; i <= 4; ++i) append<<<1, 1, 0, stream>>>(numbers + blockIdx.x, i, 4 - i);
      if (stream) cudaStreamDestroy(stream);
    }
    __global__ void k(int* numbers) { parent<<<100, 1>>>(numbers); })";
  EXPECT_THAT(run(source, {}, 100), Each(1234));
}

TEST_P(NestedOrder, ABlocksThreadsShareItsNullStream) {
  const std::string source = std::string(digits) + R"(
    __global__ void k(int* numbers, bool is_child) {
      if (!is_child) {
        if (threadIdx.x == 0) k<<<50, 96>>>(numbers + 1, true);
        __syncthreads();
      }
      for (int turn = 1; turn <= 3; ++turn) {
        if (threadIdx.x == 96 - 31 * turn) append<<<1, 1>>>(numbers + blockIdx.x, turn, 3 - turn);
        __syncthreads();
      }
    })";
  EXPECT_THAT(run(source, {.block = 96}, 51, false), Each(123));
}

TEST_P(NestedOrder, TailLaunchesFollowEverythingElseAndPrecedeTheNextInTheStream) {
  const std::string source = std::string(digits) + R"(
    __global__ void parent(int* number) {
      append<<<1, 1, 0, cudaStreamTailLaunch>>>(number, 3, 2);
      append<<<1, 1, 0, cudaStreamTailLaunch>>>(number, 4, 0);
      *number = 1;
      append<<<1, 1, 0, cudaStreamFireAndForget>>>(number, 2, 5);
    }
    __global__ void k(int* number) {
      append<<<1, 1, 0, cudaStreamTailLaunch>>>(number, 6, 0);
      parent<<<1, 1>>>(number);
      append<<<1, 1>>>(number, 5, 0);
    })";
  EXPECT_THAT(run(source, {}, 1), ElementsAre(123456));
}

TEST_P(NestedOrder, EventsOrderStreams) {
  const std::string source = std::string(digits) + R"(
    __global__ void k(int* numbers, bool is_child) {
      if (!is_child && threadIdx.x == 0) k<<<1, 40>>>(numbers + 40, true);
      cudaStream_t first, second;
      cudaEvent_t event;
      cudaStreamCreateWithFlags(&first, cudaStreamNonBlocking);
      cudaStreamCreateWithFlags(&second, cudaStreamNonBlocking);
      cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
      cudaStreamWaitEvent(first, event);
      for (int i = 1; i <= 4; ++i) {
        append<<<1, 1, 0, i % 2 ? first : second>>>(numbers + threadIdx.x, i, 4 - i);
        cudaEventRecord(event, i % 2 ? first : second);
        cudaStreamWaitEvent(i % 2 ? second : first, event);
      }
      cudaEventDestroy(event);
      cudaStreamDestroy(first);
    })";
  EXPECT_THAT(run(source, {.block = 40}, 80, false), Each(1234));
}

TEST_P(NestedOrder, CopiesAndFillsTakeTheirTurn) {
  const std::string source = R"(
    __global__ void increment(int* data) { ++data[blockIdx.x * blockDim.x + threadIdx.x]; }
    __global__ void k(int* data) {
      cudaMemsetAsync(data, 1, 5000 * sizeof(int));
      increment<<<50, 100>>>(data);
      cudaMemcpyAsync(data + 5000, data, 4999 * sizeof(int), cudaMemcpyDeviceToDevice);
      cudaMemcpyAsync(data + 9999, data, sizeof(int), cudaMemcpyDefault, cudaStreamTailLaunch);
    })";
  EXPECT_THAT(run(source, {}, 10000), Each(0x01010102));
}

// Each node of a random tree notes when it starts, and is launched into one of four streams.
TEST_P(NestedOrder, RandomTreesKeepEveryRule) {
  enum Way { null_stream, named, tail, unordered, ways };
  const Kernel node = kernel(R"(
    __global__ void k(const int* first_child, const int* way, int* clock, int* times, int self) {
      if (blockIdx.x != gridDim.x - 1 || threadIdx.x != blockDim.x - 1) return;
      times[self] = atomicAdd(clock, 1) + 1;
      cudaStream_t streams[] = {0, 0, cudaStreamTailLaunch, cudaStreamFireAndForget};
      cudaStreamCreateWithFlags(&streams[1], cudaStreamNonBlocking);
      for (int child = first_child[self]; child < first_child[self + 1]; ++child) {
        k<<<1 + child % 5, child % 2 ? 32 : 64, 0, streams[way[child]]>>>(first_child, way, clock,
                                                                         times, child);
      }
      cudaStreamDestroy(streams[1]);
    })");
  constexpr int nodes = 3000;
  for (unsigned seed = 0; seed < 10; ++seed) {
    SCOPED_TRACE(seed);
    std::mt19937 random(seed);
    std::vector<int> first_child{1};
    std::vector<int> way;
    for (int i = 0; i < nodes; ++i) {
      const int end = first_child[i] + static_cast<int>(random() % (3 + seed));
      first_child.push_back(std::min(nodes, std::max(end, i + 2)));
      way.push_back(static_cast<int>(random() % ways));
    }
    const Buffer<int> times = device().zeros<int>(nodes);
    node.launch({.block = 32}, device().upload(first_child), device().upload(way),
                device().zeros<int>(1), times, 0);
    const std::vector<int> start = times.download();
    std::vector<int> end = start;  // of its descendants too
    for (int parent = nodes - 1; parent >= 0; --parent) {
      ASSERT_GT(start[parent], 0);
      for (const Way each : {null_stream, named, unordered, tail}) {
        int earliest = each == tail ? end[parent] : start[parent];
        for (int child = first_child[parent]; child < first_child[parent + 1]; ++child) {
          if (way[child] != each) continue;
          ASSERT_GT(start[child], earliest) << "node " << child;
          if (each != unordered) earliest = end[child];
          end[parent] = std::max(end[parent], end[child]);
        }
      }
    }
  }
}

TEST_P(NestedOrder, AGraphWaitsForChildrenAndNeverFusesTheirParent) {
  const Program program = compile(R"(
    __constant__ int step;
    __device__ int* target;
    __global__ void aim(int* data) { target = data; }
    __global__ void add(int times) { target[threadIdx.x] += step * times; }
    __global__ void parent(int times) { add<<<1, 64>>>(times); }
    __global__ void twice(int* data) { data[threadIdx.x] *= 2; })");
  const Buffer<int> data = device().zeros<int>(64);
  program.kernel("aim").launch({}, data);
  program.symbol<int>("step").write(std::vector{5});
  Graph graph(device());
  const auto times = graph.parameter(1);
  for (int i = 0; i < 2; ++i) {
    graph.launch(program.kernel("parent"), {}, times);
    graph.launch(program.kernel("twice"), {.block = 64}, data);
  }
  const Executable executable = graph.compile();
  EXPECT_EQ(executable.operations().size(), 4);
  executable.run();
  EXPECT_THAT(data.download(), Each(30));
  executable.set(times, 2);
  executable.run();
  EXPECT_THAT(data.download(), Each(180));
}

}  // namespace
}  // namespace lanewise::test
