// Kinds and access patterns come from the code: every kernel here is called `k`.

#include "fusion_test.h"

namespace lanewise::test {
namespace {

class Classification : public FusionTest {
 protected:
  // The kernel has 80 x 80 elements in `out`, `a` and `b`.
  std::string classify(const LaunchConfig& config, const std::string& body) {
    load(
        "#define Y int(blockIdx.y * blockDim.y + threadIdx.y)\n"
        "__global__ void k(int* out, const int* a, const int* b, int w) {" +
        body + "}");
    launch("k", config, data(), data(), data(), 80);
    const Operation node = graph->operations().back();
    return fmt::format("{}, {}", to_string(node.kind), to_string(node.pattern));
  }

  static constexpr LaunchConfig plane{{5, 5}, {16, 16}};
};
LANEWISE_ON_TARGETS(Classification, cpu_automatic);

TEST_P(Classification, Maps) {
  EXPECT_EQ(classify(each, "out[I] = a[I] + b[0];"), "elementwise, coalesced");
  EXPECT_EQ(classify({25, 128}, "out[I] = a[I] * a[I + 3200];"), "elementwise, coalesced");
  EXPECT_EQ(classify({25, 128}, "out[2 * I] = a[2 * I];"), "elementwise, strided");
  EXPECT_EQ(classify({1, 80}, "for (int x = 0; x < w; ++x) out[I * w + x] = a[I * w + x];"),
            "elementwise, sequential");
}

TEST_P(Classification, IrregularIndices) {
  EXPECT_EQ(classify(each, "out[I] = a[b[I]];"), "custom, gather");
  EXPECT_EQ(classify(each, "out[b[I]] = a[I];"), "custom, scatter");
  EXPECT_EQ(classify(each, "out[I] = a[(I * I ^ 77) & 4095];"), "custom, random");
}

TEST_P(Classification, Stencils) {
  EXPECT_EQ(classify(each, "if (I > 0) out[I] = a[I] - a[I - 1];"), "stencil, coalesced");
  EXPECT_EQ(classify(plane, R"(
      int sum = 0;
      for (int d = 0; d < 5; ++d) sum += b[d] * a[min(Y + d, w - 1) * w + I];
      out[Y * w + I] = sum;)"),
            "stencil, coalesced");
}

TEST_P(Classification, Reductions) {
  EXPECT_EQ(classify({25, 128}, "atomicAdd(out, a[I] + a[I + 3200]);"), "reduction, coalesced");
  EXPECT_EQ(classify({80, 32}, R"(
      int sum = 0, row = blockIdx.x * w;
      for (int x = threadIdx.x; x < w; x += 32) sum += a[row + x];
      sum = __reduce_add_sync(~0u, sum);
      for (int x = threadIdx.x; x < w; x += 32) out[row + x] = a[row + x] - sum;)"),
            "reduction, coalesced");
}

TEST_P(Classification, ProductsAndTransposes) {
  EXPECT_EQ(classify(plane, R"(
      int sum = 0;
      for (int j = 0; j < w; ++j) sum += a[Y * w + j] * b[j * w + I];
      out[Y * w + I] = sum;)"),
            "matrix product, coalesced");
  EXPECT_EQ(classify(plane, "out[I * w + Y] = a[Y * w + I];"), "transpose, mixed");
  EXPECT_EQ(classify(plane, R"(
      __shared__ int tile[16][17];
      tile[threadIdx.y][threadIdx.x] = a[Y * w + I];
      __syncthreads();
      out[(blockIdx.x * 16 + threadIdx.y) * w + blockIdx.y * 16 + threadIdx.x] = tile[threadIdx.x][threadIdx.y];)"),
            "transpose, tiled");
}

}  // namespace
}  // namespace lanewise::test
