// A child behaves as it would if the host had launched it.

#include <numeric>

#include "nested/nested_test.h"

namespace lanewise::test {
namespace {

using testing::Each;
using testing::ElementsAre;

class NestedChildren : public NestedTest {
 protected:
  struct Shape {
    Dim3 grid;
    Dim3 block;
  };

  // `source` has a kernel `child(int* out)`, which writes a number for each thread.
  static void expect_same_as_from_host(const std::string& source,
                                       const std::vector<Shape>& shapes) {
    const Program program = compile(R"(
      __device__ int rank() { return (threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x; }
      __device__ int size() { return blockDim.x * blockDim.y * blockDim.z; }
      __device__ int place() {
        return ((blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x) * size() + rank();
      })" + source + R"(
      __global__ void k(int* out, int x, int y, int z, int bx, int by, int bz) {
        child<<<dim3(x, y, z), dim3(bx, by, bz), 4 * bx * by * bz>>>(out);
      })");
    for (const auto& [grid, block] : shapes) {
      SCOPED_TRACE(block.volume());
      const Buffer<int> direct = device().zeros<int>(grid.volume() * block.volume());
      const Buffer<int> nested = device().zeros<int>(direct.size());
      program.kernel("child").launch({grid, block, 4 * block.volume()}, direct);
      program.kernel("k").launch({}, nested, grid.x, grid.y, grid.z, block.x, block.y, block.z);
      EXPECT_TRUE(nested.download() == direct.download());
    }
  }
};
LANEWISE_ON_CPU_AND_GPU(NestedChildren);

TEST_P(NestedChildren, KnowTheirPlace) {
  expect_same_as_from_host("__global__ void child(int* out) { out[place()] += place() + 1; }",
                           {{{3, 5, 2}, {7, 3, 2}}, {{301, 200, 3}, 5}, {2, 1024}});
}

TEST_P(NestedChildren, BarriersExcuseThreadsThatHaveLeft) {
  expect_same_as_from_host(R"(
    __global__ void child(int* out) {
      __shared__ int fixed[1024];
      extern __shared__ int sized[];
      const int staying = size() - blockIdx.x % size();
      if (rank() >= staying) return;
      fixed[rank()] = place();
      sized[rank()] = 3 * place();
      __syncthreads();
      const int sum = fixed[staying - 1 - rank()] + sized[(rank() + 1) % staying];
      out[place()] = sum + 7 * __syncthreads_count(rank() % 3) + __syncthreads_or(rank() == 20) +
                     2 * __syncthreads_and(rank() < 25);
    })",
                           {{9000, 32}, {700, 70}, {300, {32, 8}}, {40, 1024}});
}

TEST_P(NestedChildren, WarpOperationsExcuseLanesThatHaveLeft) {
  expect_same_as_from_host(R"(
    __global__ void child(int* out) {
      if (rank() > blockIdx.x % size()) return;
      int value = place();
      if (rank() % 2) value += out[place()];
      value += __shfl_sync(~0u, value, 0) + __ballot_sync(~0u, value % 3);
      __syncthreads();
      const unsigned half = rank() % 32 < 16 ? 0xffff : 0xffff0000;
      out[place()] = value + __shfl_up_sync(half, value, 1, 16);
    })",
                           {{500, 32}, {500, 40}, {500, 256}});
}

TEST_P(NestedChildren, RecursiveFunctionsKnowTheirThreadAndMayLaunch) {
  const std::string source = R"(
    __global__ void add(int* to, int amount) { atomicAdd(to, amount); }
    __device__ __noinline__ int spread(int* out, int n) {
      if (n > 1) return spread(out, n - 1) + spread(out, n - 2);
      add<<<1, 1, 0, cudaStreamFireAndForget>>>(out + blockIdx.x * 4 + threadIdx.x, 100);
      return cudaGetLastError() == cudaSuccess;
    }
    __global__ void k(int* out, bool is_child) {
      if (!is_child && threadIdx.x == 0) k<<<2, 4>>>(out + 4, true);
      atomicAdd(out + blockIdx.x * 4 + threadIdx.x, spread(out, 4));
    })";
  EXPECT_THAT(run(source, {.block = 4}, 12, false), Each(505));
}

TEST_P(NestedChildren, TakeArgumentsOfEveryKindAndSeeVariables) {
  const std::string source = R"(
    struct alignas(32) Wide { int values[9]; };
    __device__ int total = 1000;
    __constant__ int factor = 3;
    template <class T, class F>
    static __global__ void child(char small, T* out, bool flag, Wide wide, double real, F function) {
      wide.values[threadIdx.x] += total;
      out[threadIdx.x] = function(wide.values[threadIdx.x]) * factor + small + flag + sqrt(real);
    }
    __global__ void nothing() { total = 2000; }
    __global__ void k(int* out, int offset) {
      nothing<<<1, 1>>>();
      child<<<1, 2>>>(-7, out, true, Wide{{1, 2}}, 16.0, [=](int x) { return x + offset; });
    })";
  EXPECT_THAT(run(source, {}, 2, 10), ElementsAre(6031, 6034));
}

TEST_P(NestedChildren, MayBeLaunchedThroughAPointer) {
  const std::string source = R"(
    __global__ void one(int* out) { *out = 1; }
    __global__ void two(int* out) { *out = 2; }
    __global__ void k(int* out, int) {
      void (*child)(int*) = threadIdx.x ? two : one;
      child<<<1, 1>>>(out + threadIdx.x);
    })";
  EXPECT_THAT(run(source, {.block = 2}, 2, 0), ElementsAre(1, 2));
}

TEST_P(NestedChildren, ShareTheHeapWithTheirParent) {
  const std::string source = R"(
    __global__ void fill(int* scratch) { scratch[threadIdx.x] = threadIdx.x; }
    __global__ void sum(int* scratch, int* out) {
      for (int i = 0; i < 100; ++i) *out += scratch[i];
      free(scratch);
    }
    __global__ void k(int* out) {
      int* scratch = (int*)malloc(400);
      fill<<<1, 100>>>(scratch);
      sum<<<1, 1>>>(scratch, out + blockIdx.x);
    })";
  EXPECT_THAT(run(source, {.grid = 20}, 20), Each(4950));
}

TEST_P(NestedChildren, MayHaveEveryBlockSize) {
  const std::string source = R"(
    __global__ void count(int* out) {
      const int threads = __syncthreads_count(1);
      if (threadIdx.x == blockDim.x - 1) *out = threads;
    }
    __global__ void k(int* out) {
      count<<<1, threadIdx.x + 1, 0, cudaStreamFireAndForget>>>(out + threadIdx.x);
    })";
  std::vector<int> sizes(1024);
  std::iota(sizes.begin(), sizes.end(), 1);
  EXPECT_EQ(run(source, {.block = 1024}, 1024), sizes);
}

TEST_P(NestedChildren, MayWaitForEarlierBlocks) {
  const std::string source = R"(
    __global__ void chain(volatile int* sums) {
      int sum = 0;
      if (blockIdx.x > 0) while ((sum = sums[blockIdx.x - 1]) == 0) {}
      sums[blockIdx.x] = sum + 1;
    }
    __global__ void k(int* sums) { chain<<<3000, 1>>>(sums); })";
  EXPECT_EQ(run(source, {}, 3000).back(), 3000);
}

}  // namespace
}  // namespace lanewise::test
