// What must fuse, and how.

#include <set>

#include "fusion_test.h"

namespace lanewise::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::SizeIs;

class FusionForms : public FusionTest {};
LANEWISE_ON_CPU_AND_GPU(FusionForms);

constexpr const char* row_kernels = R"(
    __global__ void centre(int* out, const int* in, int width) {
      __shared__ int sum;
      if (threadIdx.x == 0) sum = 0;
      __syncthreads();
      for (int x = threadIdx.x; x < width; x += blockDim.x) atomicAdd(&sum, in[blockIdx.x * width + x]);
      __syncthreads();
      for (int x = threadIdx.x; x < width; x += blockDim.x) {
        out[blockIdx.x * width + x] = in[blockIdx.x * width + x] - sum;
      }
    }
    __global__ void warp_sums(int* out, const int* in, int rows, int width) {
      int row = I / 32, sum = 0;
      if (row >= rows) return;
      for (int x = threadIdx.x % 32; x < width; x += 32) sum += in[row * width + x];
      for (int d = 16; d > 0; d /= 2) sum += __shfl_down_sync(~0u, sum, d);
      if (threadIdx.x % 32 == 0) out[row] = sum;
    })";

TEST_P(FusionForms, MapsOfEveryShapeShareAThread) {
  load(R"(
      __global__ void strided(int* x, size_t n) {
        for (size_t i = I; i < n; i += gridDim.x * blockDim.x) x[i] ^= i;
      }
      __global__ void plane(int* x, int width, int height) {
        int column = I, row = blockIdx.y * blockDim.y + threadIdx.y;
        if (column < width && row < height) x[row * width + column] += row * threadIdx.x + gridDim.y;
      }
      __global__ void chunks(int* x, int n) {
        int size = (n + gridDim.x - 1) / gridDim.x, first = blockIdx.x * size;
        for (int i = first + threadIdx.x; i < min(first + size, n); i += blockDim.x) x[i] -= first;
      }
      __global__ void tiles(int* out, const int* in, long long n) {
        for (int item = 0; item < 4; ++item) {
          long long i = (blockIdx.x * 4LL + item) * blockDim.x + threadIdx.x;
          if (i < n) out[i] = in[i] + item;
        }
      })");
  const auto t = scratch();
  launch("affine", each, t, data(), n);
  launch("strided", {3, 96}, t, std::size_t{n});
  launch("plane", {{7, 4}, {16, 16}}, t, 100, 64);
  launch("chunks", {7, 64}, t, n);
  launch("tiles", {17, 96}, data(), t, std::int64_t{n});
  EXPECT_THAT(fuse(), ElementsAre("same thread"));
  EXPECT_EQ(scratch_bytes(), 0);
}

TEST_P(FusionForms, AScalarTailThatCannotRunIsNoObstacle) {
  load(R"(
      __device__ int4 turn(int4 v) { return {v.y, v.z, v.w, v.x + 1}; }
      __global__ void flat(int* out, const int* in, int n) {
        int i = 4 * I;
        if (i + 3 < n) *(int4*)(out + i) = turn(*(const int4*)(in + i));
        else for (; i < n; ++i) out[i] = in[i];
      }
      __global__ void strided(int* out, const int* in, int n) {
        int all = gridDim.x * blockDim.x;
        for (int i = I; i < n / 4; i += all) ((int4*)out)[i] = turn(((const int4*)in)[i]);
        for (int i = n / 4 * 4 + I; i < n; i += all) out[i] = in[i];
      })");
  const auto t = scratch();
  launch("flat", {13, 128}, t, data(), n);
  launch("strided", {3, 64}, data(), t, n);
  EXPECT_THAT(fuse(), ElementsAre("same thread"));
  EXPECT_EQ(scratch_bytes(), 0);
}

TEST_P(FusionForms, FillsAndCopiesAreMaps) {
  load(R"(
      __global__ void interior(int* out, const int* in, int side) {
        int x = I + 1, y = blockIdx.y + 1, i = y * side + x;
        if (x < side - 1 && y < side - 1) out[i] = in[i - side] + in[i - 1] - in[i + 1] - in[i + side];
      })");
  const auto t = scratch();
  graph->fill(t, 7);
  launch("interior", {{3, 80}, 32}, t, data(), 80);
  graph->copy(data(), t);
  EXPECT_THAT(fuse(), ElementsAre("same thread"));
  EXPECT_EQ(scratch_bytes(), 0);
}

TEST_P(FusionForms, StoresOnBothSidesOfABranchWriteEveryElement) {
  load(R"(
      __global__ void blur(int* out, const int* in, int n) {
        if (I >= n) return;
        if (I == 0 || I == n - 1) { out[I] = in[I]; return; }
        if (in[I] & 1) out[I] = in[I - 1]; else out[I] = in[I + 1] + 1;
      }
      __global__ void reverse(int* out, const int* in, int n) { if (I < n) out[I] = in[n - 1 - I]; })");
  const auto t = scratch(), u = scratch();
  launch("blur", each, t, data(), n - 9);
  launch("affine", each, u, t, n - 9);
  launch("reverse", each, data(), u, n - 9);
  EXPECT_THAT(fuse(), ElementsAre("same thread+producer into consumer"));
  EXPECT_EQ(scratch_bytes(), 0);
}

TEST_P(FusionForms, SmallArraysOfItemsAndOfPointersAreSeenThrough) {
  load(R"(
      struct Operands { int* data[3]; };
      __global__ void add(Operands all, int n) {
        int items[4] = {}, first = blockIdx.x << 9 | threadIdx.x << 2;
        for (int from = 1; from < 3; ++from)
          for (int k = 0; k < 4; ++k)
            if (first + k < n) items[k] += all.data[from][first + k];
        for (int k = 0; k < 4; ++k)
          if (first + k < n) all.data[0][first + k] = items[k];
      })");
  const auto t = scratch(), x = data();
  const auto operands = [](const auto&... buffers) {
    return Argument::elements({Argument::elements({buffers...})});
  };
  launch("add", {13, 128}, operands(t, x, data()), n - 3);
  launch("add", {13, 128}, operands(data(), t, x), n - 3);
  EXPECT_THAT(fuse(), ElementsAre("same thread"));
  EXPECT_EQ(scratch_bytes(), 0);
}

TEST_P(FusionForms, KernelsThatRetryASwapOrFinishInTheirLastBlockTakeProducers) {
  load(R"(
      __global__ void largest(int* out, const int* in) {
        int value = in[I], old = *out, assumed;
        do {
          assumed = old;
          old = atomicCAS(out, assumed, max(assumed, value));
        } while (assumed != old);
      }
      __device__ unsigned finished;
      __global__ void total(int* out, volatile int* parts, const int* in) {
        int sum = __reduce_add_sync(~0u, in[I]);
        if (threadIdx.x != 0) return;
        parts[blockIdx.x] = sum;
        __threadfence();
        if (atomicInc(&finished, gridDim.x - 1) != gridDim.x - 1) return;
        for (int block = 0; block < gridDim.x; ++block) *out += parts[block];
      })");
  const auto t = scratch();
  launch("affine", each, t, data(), n);
  launch("largest", each, data(1), t);
  launch("total", {n / 32, 32}, data(1), data(n / 32), t);
  fuse();
  EXPECT_EQ(scratch_bytes(), 0);
}

TEST_P(FusionForms, ACountMayChangeBetweenRuns) {
  load("__global__ void twice(int* out, int* in, unsigned n) { if (I < n) out[I] = 2 * in[I]; }");
  const auto t = scratch(), u = scratch(), y = data();
  const Parameter<int> count = graph->parameter(n - 5);
  const Parameter<unsigned> other = graph->parameter(77U);
  launch("affine", each, t, data(), count);
  launch("affine", each, y, t, count);
  launch("twice", each, u, y, other);
  launch("twice", each, y, u, other);
  EXPECT_THAT(fuse([&](const Executable& run) { run.set(count, n); }), ElementsAre("same thread"));
  EXPECT_EQ(scratch_bytes(), 0);
}

TEST_P(FusionForms, ElementsBeyondAChangingCountKeepTheLastRunsValues) {
  load("");
  const auto t = scratch();
  const Parameter<int> count = graph->parameter(n - 5);
  launch("affine", each, t, data(), count);
  launch("affine", each, data(), t, n);
  EXPECT_THAT(fuse([&](const Executable& run) { run.set(count, 9); }), ElementsAre("same thread"));
}

TEST_P(FusionForms, StructArgumentsAndVariablesPassThrough) {
  load(R"(
      struct View { int* data; int count; };
      struct Table { int entries[8]; __device__ int operator()(int x) const { return entries[x & 7]; } };
      __constant__ int steps[2] = {5, 9};
      template <class F> __global__ void apply(View out, View in, F f, const int* absent) {
        if (I < out.count) out.data[I] = f(in.data[I]) + steps[I & 1] + (absent ? absent[I] : 0);
      })");
  const auto t = scratch();
  const auto view = [](const Buffer<int>& buffer) { return Argument::elements({buffer, n}); };
  launch("apply<Table>", each, view(t), view(data()), std::array{3, 1, 4, 1, 5, 9, 2, 6}, nullptr);
  launch("apply<Table>", each, view(data()), view(t), std::array{2, 7, 1, 8, 2, 8, 1, 8}, nullptr);
  EXPECT_THAT(fuse(), ElementsAre("same thread"));
  EXPECT_EQ(scratch_bytes(), 0);
}

TEST_P(FusionForms, ACellsComponentsStayInOneThread) {
  load(R"(
      __constant__ int weights[9] = {4, 1, -1, 2, -2, 3, -3, 5, 7};
      __global__ void moment(int* out, const int* f, int n) {
        int sum = 0;
        for (int q = 0; q < 9; ++q) sum += weights[q] * f[q * n + I];
        out[I] = sum;
      }
      __global__ void relax(int* g, const int* f, const int* moments, int n) {
        for (int q = 0; q < 9; ++q) g[q * n + I] = f[q * n + I] - weights[q] * moments[I];
      })");
  const auto moments = scratch(), f = data(9 * n);
  launch("moment", each, moments, f, n);
  launch("relax", each, data(9 * n), f, moments, n);
  EXPECT_THAT(fuse(), ElementsAre("same thread"));
  EXPECT_EQ(scratch_bytes(), 0);
}

TEST_P(FusionForms, AProducerIsRecomputedForAPeriodicStencilAndAGather) {
  load(R"(
      __global__ void around(int* out, const int* in, int n) {
        out[I] = in[(I + n - 1) % n] - in[I + 1 == n ? 0 : I + 1];
      }
      __global__ void gather(int* out, const int* in, const int* order) { out[I] += in[order[I]]; })");
  const auto t = scratch(), out = data();
  launch("affine", each, t, data(), n);
  launch("around", each, out, t, n);
  launch("gather", each, out, t, data());
  EXPECT_THAT(fuse(), ElementsAre("same thread+producer into consumer"));
  EXPECT_EQ(scratch_bytes(), 0);
}

TEST_P(FusionForms, MapsJoinARowKernelOnBothSides) {
  load(row_kernels);
  const auto t = scratch(), u = scratch();
  launch("affine", each, t, data(), n);
  launch("centre", {32, 64}, u, t, 200);
  launch("affine", each, data(), u, n);
  EXPECT_THAT(fuse(), ElementsAre("producer into consumer+consumer into producer"));
  EXPECT_EQ(scratch_bytes(), 0);
}

TEST_P(FusionForms, AResultThatIsKeptIsStoredWhereItIsRead) {
  load(row_kernels);
  const auto kept = data();
  launch("affine", each, kept, data(), n);
  launch("warp_sums", {13, 128}, data(50), kept, 50, 128);
  EXPECT_THAT(fuse(), ElementsAre("producer into consumer"));
}

TEST_P(FusionForms, RowKernelsShareABlockAndPassRowsThroughSharedMemory) {
  load(row_kernels);
  const auto t = scratch();
  launch("centre", {32, 64}, t, data(), 200);
  launch("centre", {32, 64}, data(), t, 200);
  EXPECT_THAT(fuse(), ElementsAre("same block"));
  EXPECT_EQ(scratch_bytes(), 0);
}

TEST_P(FusionForms, IndependentWorkOfSeveralKindsRunsSideBySide) {
  load(R"(__global__ void negate(int* x, int n) { if (I < n) x[I] = -x[I]; })");
  for (const int count : {1, 100, 257, 3000}) {
    launch("affine", each, data(count), data(count), count);
    launch("negate", each, data(count + 3).slice(3), count);
  }
  graph->fill(data(), 5);
  EXPECT_THAT(fuse(), ElementsAre("side by side"));
}

TEST_P(FusionForms, ATableThatOutgrowsTheArgumentsIsSplit) {
  load("");
  const auto all = data(1500 * 8);
  for (int first = 0; first < 1500 * 8; first += 8) {
    launch("affine", {1, 32}, all.slice(first, 8), all.slice(first, 8), 2 + first % 7);
  }
  const std::vector<std::string> steps = fuse();
  EXPECT_THAT(steps, Each("side by side"));
  EXPECT_THAT(steps, SizeIs(testing::AllOf(testing::Gt(1), testing::Lt(100))));
}

TEST_P(FusionForms, StepsThatDifferInSizesShareOneKernel) {
  load(R"(
      __global__ void shift(int* out, const int* in, int n) { if (I < n) out[I] = in[(I + 1) % n]; })");
  const auto x = data(9 * n), y = data(9 * n);
  for (int count = 8 * n; count < 8 * n + 6; ++count) {
    launch("shift", {450, 128}, y, x, count);
    launch("affine", {450, 128}, y, y, count);
    launch("shift", {450, 128}, x, y, count);
    launch("affine", {450, 128}, x, x, count);
  }
  EXPECT_THAT(fuse(), SizeIs(12));
  std::set<CacheKey> kernels;
  for (const auto& [name, code] : fused->launches()) kernels.insert(code.cache_key);
  EXPECT_LE(kernels.size(), 5);
}

TEST_P(FusionForms, AnOptionalPointerIsKnownToBeGiven) {
  load(R"(
      __global__ void add_row(int* out, const int* in, const int* bias, int width) {
        const int* row = bias ? bias + blockIdx.y * width : nullptr;
        out[blockIdx.y * width + I] = in[blockIdx.y * width + I] + (row ? row[I] : 7);
      })");
  const auto bias = scratch(), x = data();
  launch("affine", each, bias, x, n);
  launch("add_row", {{2, 25}, 128}, x, x, bias, 256);
  launch("add_row", {{2, 25}, 128}, x, x, nullptr, 256);
  EXPECT_THAT(fuse(), SizeIs(1));
  EXPECT_EQ(scratch_bytes(), 0);
}

TEST_P(FusionForms, ABreakAgainstOverflowLeavesALoopRegular) {
  load(R"(
      __global__ void guarded(int* out, const int* in, unsigned n) {
        const unsigned step = gridDim.x * blockDim.x;
        for (unsigned i = I; i < n; i += step) {
          out[i] = in[i] + 1;
          if (step >= n - i) break;
        }
      })");
  const auto between = scratch();
  launch("guarded", {7, 128}, between, data(), unsigned{n});
  launch("affine", each, data(), between, n);
  EXPECT_THAT(fuse(), SizeIs(1));
  EXPECT_EQ(scratch_bytes(), 0);
}

TEST_P(FusionForms, TheInteriorOfAPaddedArrayIsRecomputed) {
  load(R"(
      #define CELL(i) const int x = I + 1, y = blockIdx.y + 1, i = y * 80 + x; if (x > 78) return
      __global__ void twice(int* out, const int* in) { CELL(i); out[i] = 2 * in[i]; }
      __global__ void rise(int* out, const int* in) { CELL(i); if (y < 78) out[i] = in[i + 80] - in[i]; })");
  const auto between = scratch();
  launch("twice", {{3, 78}, 32}, between, data());
  launch("rise", {{3, 78}, 32}, data(), between);
  EXPECT_THAT(fuse(), SizeIs(1));
}

TEST_P(FusionForms, WorkThatNobodyReadsIsDropped) {
  load("");
  const auto x = data();
  launch("affine", each, scratch(), x, n);
  launch("affine", each, x, x, n);
  EXPECT_THAT(fuse(), SizeIs(1));
  EXPECT_EQ(scratch_bytes(), 0);
}

TEST_P(FusionForms, AProductWithOneStillFlushesDenormals) {
  load(R"(
      __global__ void scale(int* out, const int* in, float factor) {
        out[I] = __float_as_int(__int_as_float(in[I]) * factor);
      })",
       {.flags = {"--ftz=true"}});
  const auto denormals = scratch();
  launch("affine", each, denormals, data(), n);
  launch("scale", each, data(), denormals, 1.0F);
  EXPECT_EQ(fuse().size(), 1);
}

// On a GPU, long steps run backwards in turn, and their threads take several elements of a row.
TEST_P(FusionForms, LongStepsTakeRowsOfAnyPitch) {
  const std::string source = R"(
      #define CELL int x = I, y = blockIdx.y * blockDim.y + threadIdx.y, c = y * w + x
      __global__ void across(int* out, const int* in, int w, int h) {
        CELL;
        if (x > 0 && x < w - 1 && y < h) out[c] += in[c - 1] - in[c + 1];
      }
      __global__ void down(int* out, const int* in, int w, int h) {
        CELL;
        if (x < w - 3 && y > 0 && y < h) out[c] = (in[c - w] & 255) / 3.0f + sqrtf(in[c] & 255);
      })";
  for (const int width : {256, 2050, 1023}) {
    start_again();
    load(source);
    const int height = 5'000'000 / width, size = width * height;
    const LaunchConfig plane{{ceil_div(width, 32), ceil_div(height, 8)}, {32, 8}};
    const auto a = data(size), b = data(size), c = data(size);
    launch("across", plane, b, a, width, height);
    launch("affine", {ceil_div(size, 128), 128}, c, b, size);
    launch("down", plane, a, c, width, height);
    launch("across", plane, c, a, width, height);
    launch("across", plane, b, c, width, height);
    EXPECT_LT(fuse().size(), 5);
  }
}

TEST_P(FusionForms, ElementsMayOutnumber32BitIndices) {
  load(R"(
      __global__ void count(unsigned char* out, size_t n) {
        for (size_t i = I; i < n; i += gridDim.x * blockDim.x) out[i] = i % 251;
      }
      __global__ void sample(int* out, const unsigned char* in) { out[I] = in[I * 1500000000LL]; })");
  constexpr std::size_t size = 5'000'000'000;
  const AnyBuffer huge = graph->scratch(size);
  const auto out = data(4);
  launch("count", {1024, 256}, huge, size);
  launch("sample", {1, 4}, out, huge);
  fused = graph->compile();
  ASSERT_EQ(scratch_bytes(), 0);
  fused->run();
  EXPECT_THAT(out.download(), ElementsAre(0, 1500000000 % 251, 3000000000 % 251, 4500000000 % 251));
}

}  // namespace
}  // namespace lanewise::test
