// On the CPU, neighbouring steps run tile by tile. tests/programs/test_fusion.py has the fuzzer.

#include "fusion_test.h"

namespace lanewise::test {
namespace {

class Tiles : public FusionTest {
 protected:
  static constexpr int width = 1500, height = 3000, cells = width * height;
  static constexpr LaunchConfig plane{{ceil_div(width, 32), height / 8}, {32, 8}};

  void SetUp() override {
    FusionTest::SetUp();
    if (IsSkipped()) return;
    load(R"(
        #define X int(blockIdx.x * blockDim.x + threadIdx.x)
        #define Y int(blockIdx.y * blockDim.y + threadIdx.y)
        __global__ void clamped(int* out, const int* in, int w, int h) {
          if (X < w) out[Y * w + X] = in[max(Y - 1, 0) * w + X] * 3 ^ in[min(Y + 2, h - 1) * w + min(X + 1, w - 1)];
        }
        __global__ void staged(int* out, const int* in, int w, int h) {
          __shared__ int rows[8][32];
          rows[threadIdx.y][threadIdx.x] = X < w ? in[(Y > 0 ? Y - 1 : Y) * w + X] : 0;
          __syncthreads();
          if (X < w) out[Y * w + X] = rows[7 - threadIdx.y][threadIdx.x] * 5 + Y;
        }
        __global__ void flipped(int* out, const int* in, int w, int h) {
          if (X < w) out[Y * w + X] = in[(h - 1 - Y) * w + X] + X;
        }
        __global__ void total(int* sums, const int* in, int w) {
          if (X < w) atomicAdd(&sums[in[Y * w + X] & 15], 1);
        })");
  }

  // Whether a step runs in tiles. A machine with many cores has room for all the data.
  bool is_tiled(std::size_t step) const {
    return fused->plan(step).to_string().find("tile by tile") != std::string::npos;
  }
  bool may_tile() const {
    return device().properties().kind == DeviceKind::cpu && device().properties().processors <= 8;
  }
};
LANEWISE_ON_CPU_AND_GPU(Tiles);

TEST_P(Tiles, StepsOfAStencilFollowEachOther) {
  const auto x = data(cells), y = data(cells);
  for (int step = 0; step < 3; ++step) {
    launch("clamped", plane, y, x, width, height);
    launch("staged", plane, x, y, width, height);
  }
  const std::size_t steps = fuse().size();
  for (std::size_t step = 0; step < steps && may_tile(); ++step) EXPECT_TRUE(is_tiled(step));
}

TEST_P(Tiles, AStepThatReadsFromAfarWaitsForAll) {
  const auto x = data(cells), y = data(cells);
  launch("clamped", plane, y, x, width, height);
  launch("flipped", plane, x, y, width, height);
  ASSERT_EQ(fuse().size(), 2);
  EXPECT_FALSE(is_tiled(0));
}

TEST_P(Tiles, AtomicSumsAreCompleteBeforeTheirReaders) {
  const auto x = data(cells), y = data(cells), sums = data(16);
  launch("clamped", plane, y, x, width, height);
  launch("clamped", plane, x, y, width, height);
  launch("total", plane, sums, x, width);
  launch("affine", {1, 16}, y, sums, 16);
  EXPECT_FALSE(is_tiled(fuse().size() - 1));
  EXPECT_TRUE(is_tiled(0) || !may_tile());
}

}  // namespace
}  // namespace lanewise::test
