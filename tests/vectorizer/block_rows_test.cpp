// Blocks that lie side by side run row by row, and each thread still runs once with its own
// indices.

#include <random>

#include "support/device_test.h"

namespace lanewise::test {
namespace {

class BlockRows : public DeviceTest {};
LANEWISE_ON_TARGETS(BlockRows, at_width(cpu_vector, 256), at_width(cpu_vector, 512));

constexpr std::string_view stencil = R"(
    __global__ void k(int* out, const int* in, int nx, int ny, int nz) {
      const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y,
                z = blockIdx.z * blockDim.z + threadIdx.z, i = (z * ny + y) * nx + x;
      if (x < 1 || x >= nx - 1 || y >= ny || z >= nz) return;
      out[i] += in[i - 1] - 3 * in[i + 1] + 1000 * blockIdx.x + 100 * blockIdx.y + blockIdx.z;
    })";

TEST_P(BlockRows, CoverAnyGridOnceHoweverItIsShared) {
  const Kernel k = kernel(stencil);
  std::mt19937 random(3);
  for (const Dim3 block : {Dim3(32, 4, 2), Dim3(16, 16), Dim3(40, 3), Dim3(8, 8, 4)}) {
    for (const char* plan : {"", "blocks_per_task=1", "blocks_per_task=7", "block_order=tiled"}) {
      const int nx = 3 + int(random() % 400), ny = 1 + int(random() % 40),
                nz = 1 + int(random() % 5);
      std::vector<int> in(std::size_t(nx) * ny * nz), expected(in.size());
      for (int& each : in) each = int(random() % 100);
      for (int i = 0; i < std::ssize(in); ++i) {
        const int x = i % nx, y = i / nx % ny, z = i / nx / ny;
        if (x == 0 || x == nx - 1) continue;
        expected[i] = in[i - 1] - 3 * in[i + 1] +
                      int(1000 * (x / block.x) + 100 * (y / block.y) + z / block.z);
      }
      const Buffer<int> out = device().zeros<int>(in.size());
      const Dim3 grid((nx - 1) / block.x + 1, (ny - 1) / block.y + 1, (nz - 1) / block.z + 1);
      const Launch launch =
          k.with(plan).prepare({grid, block}, out, device().upload(in), nx, ny, nz);
      EXPECT_EQ(launch.plan().choices.code.loop_reordering, true) << block.x;
      launch.run();
      EXPECT_EQ(out.download(), expected) << block.x << " " << plan;
    }
  }
}

TEST_P(BlockRows, StayApartWhereThreadsCouldTellOrShareData) {
  for (const char* body :
       {"out[y * n + x] = atomicAdd(out, 1);", "out[x * n + y] = out[y * n + x + n * n];",
        "for (int i = 0; i < n; ++i) out[y * n + x] += out[(n + i) * n + x];"}) {
    const Kernel k = kernel(std::string(R"(
        __global__ void k(int* out, int n) {
          const int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 8 + threadIdx.y;)") +
                            body + "}");
    const Launch launch = k.prepare({{2, 8}, {32, 8}}, device().zeros<int>(8192), 64);
    EXPECT_EQ(launch.plan().choices.code.loop_reordering, false) << body;
  }
}

TEST_P(BlockRows, AKernelThatRecursesRunsEachBlockOfATask) {
  const Kernel k = kernel(R"(
      __device__ int ways(int n) { return n < 2 ? 1 : ways(n - 1) + ways(n - 2); }
      __global__ void k(int* out) { out[blockIdx.x] = ways(blockIdx.x); })");
  const Buffer<int> out = device().zeros<int>(7);
  k.with("blocks_per_task=7").launch({7, 1}, out);
  EXPECT_EQ(out.download(), (std::vector{1, 1, 2, 3, 5, 8, 13}));
}

}  // namespace
}  // namespace lanewise::test
