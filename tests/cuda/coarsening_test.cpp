// A GPU thread that runs several must give the bytes that they would have given.

#include <numeric>
#include <random>

#include "support/device_test.h"

namespace lanewise::test {
namespace {

constexpr std::string_view source = R"(
#include <cuda_fp16.h>
#define KERNEL(name, In, Out) __global__ void name(const In* in, Out* out, int width, int height)
#define FLAT int n = width * height, i = blockIdx.x * blockDim.x + threadIdx.x
#define PIXEL int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y

KERNEL(bytes, unsigned char, unsigned char) { FLAT; if (i < n) out[i] = sqrtf(in[i]) * 15.0f + 0.5f; }
KERNEL(gamma, signed char, float) { FLAT; if (i < n) out[i] = expf(in[i] / (float)width) + i; }
KERNEL(window, short, int) {
  FLAT;
  int sum = 0;
  for (int a = -2; a <= 2; ++a)
    for (int b = -2; b <= 2; ++b)
      if (int j = i + a * width + b; j >= 0 && j < n) sum = sum * 3 + in[j];
  if (i < n) out[i] = sum;
}
KERNEL(halves, short, half) { FLAT; if (i < n) out[i] = __float2half(expf(in[i] * 1e-4f)); }
KERNEL(shifted, short, int) { FLAT; if (i > 0 && i + 3 < n) out[i + 1] = in[i - 1] - in[i + 3]; }
KERNEL(sparse, unsigned char, short) { FLAT; if (i < n && in[i] > 99) out[i] = in[i] > 200 ? in[n + i] : 1; }
KERNEL(periodic, short, short) { FLAT; if (i < n) out[i] = in[i] + in[i % width] * (i / width); }
KERNEL(pixels, uchar4, short2) { FLAT; if (i < n) { uchar4 p = in[i]; out[i] = make_short2(p.x + p.z, p.y); } }
KERNEL(strided, unsigned char, int) { FLAT; for (; i < 2 * n; i += gridDim.x * blockDim.x) out[i] = in[i] * i; }
KERNEL(stencil, unsigned char, unsigned char) {
  PIXEL;
  if (x >= width || y >= height) return;
  out[y * width + x] = in[y * width + max(x - 1, 0)] - in[min(y + 1, height - 1) * width + x];
}
KERNEL(stencil_inside, short, int) {
  PIXEL;
  if (x > 0 && x < width - 1 && y > 0 && y < height) out[y * width + x] = in[y * width + x + 1] - in[(y - 1) * width + x];
}
KERNEL(stencil_pitched, short, float) {
  PIXEL;
  if (x < 999 && y < height) out[y * 1002 + x + 2] = 7.0f / (in[y * 1002 + x] | 1) + sqrtf(in[y * 1004 + x + 1] & 255);
}
KERNEL(rows, short, float) {
  __shared__ float partial[32];
  const short* row = in + (size_t)blockIdx.x * width;
  float sum = 0;
  for (int c = threadIdx.x; c < width; c += blockDim.x) sum += row[c] * 0.37f;
  for (int d = 16; d > 0; d /= 2) sum += __shfl_xor_sync(~0u, sum, d) + __shfl_down_sync(~0u, sum, 3, 16);
  if (threadIdx.x % 32 == 0) partial[threadIdx.x / 32] = sum;
  __syncthreads();
  sum += __shfl_sync(~0u, sum, 5) + __shfl_up_sync(~0u, sum, 1);
  for (int w = 0; w < blockDim.x / 32; ++w) sum += partial[w];
  for (int c = threadIdx.x; c < width; c += blockDim.x) out[(size_t)blockIdx.x * width + c] = row[c] / sum;
}
)";

class Coarsening : public DeviceTest {};
LANEWISE_ON_TARGETS(Coarsening, gpu);

LaunchConfig shape_for(std::string_view name, int width, int height) {
  if (name == "rows") return {height, 256};
  if (name.starts_with("stencil")) return {{ceil_div(width, 32), ceil_div(height, 8)}, {32, 8}};
  return {ceil_div(width * height, 128), 128};
}

TEST_P(Coarsening, KeepsEveryBit) {
  constexpr int height = 37;
  std::vector<unsigned> random(2048 * height * 2);
  std::ranges::generate(random, std::mt19937(1));
  const AnyBuffer in = device().upload(random).reinterpret({});
  auto run = [&](const Kernel& kernel, int width, int offset) {
    const auto out = device().zeros<unsigned>(random.size() + 4);
    kernel.launch(shape_for(kernel.name(), width, height), in, out.reinterpret({}).slice(offset),
                  width, height);
    return out.download();
  };

  const Program plain = compile(source, {.choices = {.coarsening = 1}});
  for (int factor : {2, 8, 16}) {
    const Program coarse = compile(source, {.choices = {.coarsening = factor}});
    for (const Signature& signature : plain.kernels()) {
      for (auto [width, offset] : {std::pair{2048, 0}, {1001, 0}, {1024, 4}}) {
        EXPECT_TRUE(run(coarse.kernel(signature.name), width, offset) ==
                    run(plain.kernel(signature.name), width, offset))
            << signature.name << " by " << factor << ", width " << width << ", offset " << offset;
      }
    }
  }
}

TEST_P(Coarsening, KeepsTheTestBeforeADivision) {
  const Program program = compile(R"(
    __global__ void k(int* out, const int* in) {
      const int i = blockIdx.x * 128 + threadIdx.x, b = in[i];
      out[i] = b == 0 || b == -1 ? i : i / b + i % b;
    })",
                                  {.choices = {.coarsening = 4}});
  std::vector<int> in(1024), want(1024);
  for (int i = 0; i < 1024; ++i) {
    in[i] = i % 7 - 1;
    want[i] = in[i] <= 0 ? i : i / in[i] + i % in[i];
  }
  const auto out = device().zeros<int>(1024);
  program.kernel("k").launch({8, 128}, out, device().upload(in));
  EXPECT_EQ(out.download(), want);
}

TEST_P(Coarsening, IndexesAStructParameter) {
  const Program program = compile(R"(
    struct Table { int steps[4]; };
    __global__ void k(int* out, Table table) {
      out[blockIdx.x * 128 + threadIdx.x] = table.steps[threadIdx.x & 3];
    })",
                                  {.choices = {.coarsening = 4}});
  const auto out = device().zeros<int>(1024);
  program.kernel("k").launch({8, 128}, out, std::array{5, 6, 7, 8});
  const std::vector<int> got = out.download();
  for (int i = 0; i < 1024; ++i) ASSERT_EQ(got[i], 5 + i % 4);
}

}  // namespace
}  // namespace lanewise::test
