#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <ranges>

#include "support/device_test.h"

namespace lanewise {
namespace {

// Each warp computes a * b + c. Four blocks of two warps each have other layouts in memory.
constexpr std::string_view products = R"(
  #include <mma.h>
  using namespace nvcuda::wmma;

  template <class T, class Layout, int rows, int columns> struct Matrix {
    static constexpr int length = __is_same(Layout, row_major) ? columns : rows;
    static constexpr int stride = length + 16 - length % 16;
    alignas(32) typename helper_traits<T>::storage_element_type data[rows * columns / length * stride];
    __device__ auto& at(int i) {
      int row = i / columns, column = i % columns;
      return data[__is_same(Layout, row_major) ? row * stride + column : column * stride + row];
    }
  };

  template <int m, int n, int k, class T, class Sum, class A, class B>
  __device__ void multiply(const float* in, double* out, char* memory) {
    auto& a = *(Matrix<T, A, m, k>*)memory;
    auto& b = *(Matrix<T, B, k, n>*)(&a + 1);
    auto& c = *(Matrix<Sum, A, m, n>*)(&b + 1);
    const int lane = (threadIdx.y * blockDim.x + threadIdx.x) % 32;
    for (int i = lane; i < m * k; i += 32) a.at(i) = in[i];
    for (int i = lane; i < k * n; i += 32) b.at(i) = in[512 + i];
    for (int i = lane; i < m * n; i += 32) c.at(i) = in[1024 + i];
    __syncwarp();
    fragment<matrix_a, m, n, k, T, A> left;
    fragment<matrix_b, m, n, k, T, B> right;
    fragment<accumulator, m, n, k, Sum> addend, sum;
    const layout_t layout = __is_same(A, row_major) ? mem_row_major : mem_col_major;
    load_matrix_sync(left, a.data, a.stride);
    load_matrix_sync(right, b.data, b.stride);
    load_matrix_sync(addend, c.data, c.stride, layout);
    mma_sync(sum, left, right, addend);
    store_matrix_sync(c.data, sum, c.stride, layout);
    __syncwarp();
    for (int i = lane; i < m * n; i += 32) out[i] = c.at(i);
  }

  template <int m, int n, int k, class T, class Sum>
  __global__ void products(const float* in, double* out) {
    __shared__ __align__(32) char memory[2][10240];
    const int warp = (threadIdx.y * blockDim.x + threadIdx.x) / 32;
    out += (2 * blockIdx.x + warp) * m * n;
    if (blockIdx.x == 0) multiply<m, n, k, T, Sum, row_major, row_major>(in, out, memory[warp]);
    if (blockIdx.x == 1) multiply<m, n, k, T, Sum, row_major, col_major>(in, out, memory[warp]);
    if (blockIdx.x == 2) multiply<m, n, k, T, Sum, col_major, row_major>(in, out, memory[warp]);
    if (blockIdx.x == 3) multiply<m, n, k, T, Sum, col_major, col_major>(in, out, memory[warp]);
  })";

struct Shape {
  int m, n, k;
  std::string_view factor, sum;
};

std::vector<Shape> all_shapes() {
  std::vector<Shape> shapes{{16, 16, 8, "nvcuda::wmma::precision::tf32", "float"},
                            {8, 8, 4, "double", "double"}};
  for (const auto& [m, n] : {std::pair{16, 16}, {32, 8}, {8, 32}}) {
    for (const auto& [factor, sum] : {std::pair{"half", "float"},
                                      {"half", "half"},
                                      {"__nv_bfloat16", "float"},
                                      {"signed char", "int"},
                                      {"unsigned char", "int"}}) {
      shapes.push_back({m, n, 16, factor, sum});
    }
  }
  return shapes;
}

std::vector<float> random_values(auto distribution) {
  std::mt19937 random(1);
  std::vector<float> values(1280);
  for (float& value : values) value = static_cast<float>(distribution(random));
  return values;
}

std::vector<double> run(const Device& device, const Program& program, const Shape& shape,
                        const std::vector<float>& values, Dim3 block = 64) {
  const auto in = device.upload(values);
  const auto out = device.zeros<double>(8 * shape.m * shape.n);
  const auto& [m, n, k, factor, sum] = shape;
  program.kernel(fmt::format("products<{}, {}, {}, {}, {}>", m, n, k, factor, sum))
      .launch({.grid = 4, .block = block}, in, out);
  return out.download();
}

std::vector<double> expected(const Shape& shape, const std::vector<float>& in) {
  std::vector<double> out;
  for (int i = 0; i < 8 * shape.m * shape.n; ++i) {
    const int row = i / shape.n % shape.m, column = i % shape.n;
    double sum = in[1024 + row * shape.n + column];
    for (int k = 0; k < shape.k; ++k) sum += in[row * shape.k + k] * in[512 + k * shape.n + column];
    out.push_back(sum);
  }
  return out;
}

class Wmma : public test::DeviceTest {};
LANEWISE_ON_EVERY_DEVICE(Wmma);

TEST_P(Wmma, MultipliesInEveryShapeTypeAndLayout) {
  const Program program = compile(products);
  for (const Shape& shape : all_shapes()) {
    const int least = shape.factor == "unsigned char" ? 120 : -8;
    const auto values = random_values(std::uniform_int_distribution(least, least + 16));
    EXPECT_EQ(run(device(), program, shape, values), expected(shape, values))
        << shape.factor << " into " << shape.sum << ", m = " << shape.m;
  }
}

TEST_P(Wmma, WarpsMaySpanRowsOfTheBlock) {
  const Shape shape{16, 16, 16, "half", "float"};
  const auto values = random_values(std::uniform_int_distribution(-8, 8));
  EXPECT_EQ(run(device(), compile(products), shape, values, {8, 8}), expected(shape, values));
}

TEST_P(Wmma, IntegerSumsSaturateIfAsked) {
  const auto out = device().zeros<int>(512);
  kernel(R"(
    #include <mma.h>
    using namespace nvcuda::wmma;
    __global__ void k(int* out) {
      fragment<matrix_a, 16, 16, 16, signed char, row_major> a;
      fragment<matrix_b, 16, 16, 16, signed char, col_major> b;
      fragment<accumulator, 16, 16, 16, int> sum;
      fill_fragment(a, 2), fill_fragment(b, 3), fill_fragment(sum, 0x7fffffff);
      mma_sync(sum, a, b, sum, blockIdx.x == 1);
      store_matrix_sync(out + 256 * blockIdx.x, sum, 16, mem_row_major);
    })")
      .launch({.grid = 2, .block = 32}, out);
  std::vector<int> sums(256, std::numeric_limits<int>::min() + 95);
  sums.resize(512, std::numeric_limits<int>::max());
  EXPECT_EQ(out.download(), sums);
}

// The factor a is loaded once, outside the loop, and only some lanes use the last sum.
TEST_P(Wmma, FragmentsOutliveBarriersAndBranches) {
  const auto out = device().zeros<float>(64);
  kernel(R"(
    #include <mma.h>
    using namespace nvcuda::wmma;
    __global__ void k(float* out, int rounds) {
      __shared__ __align__(32) half tile[256];
      const auto set_tile = [&](int value) {
        __syncthreads();
        for (int i = threadIdx.x; i < 256; i += 64) tile[i] = value;
        __syncthreads();
      };
      fragment<matrix_a, 16, 16, 16, half, row_major> a;
      fragment<matrix_b, 16, 16, 16, half, row_major> b;
      fragment<accumulator, 16, 16, 16, float> sum;
      fill_fragment(sum, 0);
      set_tile(2);
      load_matrix_sync(a, tile, 16);
      for (int round = 1; round <= rounds; ++round) {
        set_tile(round);
        load_matrix_sync(b, tile, 16);
        mma_sync(sum, a, b, sum);
      }
      for (half& element : b.x) element *= half(10);
      mma_sync(sum, a, b, sum);
      if (threadIdx.x % 2 == 1) out[threadIdx.x] = sum.x[3];
    })")
      .launch({.block = 64}, out, 3);
  std::vector<float> sums(64);
  for (int i = 1; i < 64; i += 2) sums[i] = 16 * 2 * (1 + 2 + 3 + 30);
  EXPECT_EQ(out.download(), sums);
}

// Lines of a and b are 8 words apart, of which they fill 4.
TEST_P(Wmma, MultipliesNibblesAndBits) {
  const Program program = compile(R"(
    #include <mma.h>
    using namespace nvcuda::wmma;
    using namespace experimental::precision;
    template <class T, int k, int operation> __global__ void product(const unsigned* in, int* out) {
      fragment<matrix_a, 8, 8, k, T, row_major> a;
      fragment<matrix_b, 8, 8, k, T, col_major> b;
      fragment<accumulator, 8, 8, k, int> sum;
      static_assert(a.num_elements == k / 4 && a.num_storage_elements == 1);
      load_matrix_sync(a, in, 2 * k), load_matrix_sync(b, in + 64, 2 * k);
      fill_fragment(sum, 3);
      for (int round = 0; round < 2; ++round) {
        if constexpr (k == 32) mma_sync(sum, a, b, sum);
        else bmma_sync(sum, a, b, sum, experimental::bmmaBitOp(operation));
        fill_fragment(b, 1);
      }
      store_matrix_sync(out, sum, 8, mem_row_major);
    })");
  std::vector<unsigned> words(128);
  std::ranges::generate(words, std::mt19937(1));
  const auto check = [&](std::string_view arguments, int bits, int (*term)(int, int)) {
    const auto element = [&](int line, int k) {
      return static_cast<int>(words[8 * line + k * bits / 32] >> k * bits % 32) & ((1 << bits) - 1);
    };
    std::vector<int> sums(64, 3);
    for (int i = 0; i < 64; ++i) {
      for (int k = 0; k < 128 / bits; ++k) {
        sums[i] += term(element(i / 8, k), element(8 + i % 8, k)) + term(element(i / 8, k), 1);
      }
    }
    const auto out = device().zeros<int>(64);
    program.kernel(fmt::format("product<{}>", arguments))
        .launch({.block = 32}, device().upload(words), out);
    EXPECT_EQ(out.download(), sums) << arguments;
  };
  check("u4, 32, 0", 4, [](int a, int b) { return a * b; });
  check("s4, 32, 0", 4, [](int a, int b) { return ((a ^ 8) - 8) * ((b ^ 8) - 8); });
  check("b1, 128, 1", 1, [](int a, int b) { return a ^ b; });
  check("b1, 128, 2", 1, [](int a, int b) { return a & b; });
}

// The matrices are stored without gaps, so only c names its stride.
TEST_P(Wmma, InstructionsOfInlinePtx) {
  const Program program = compile(R"(
    #include <mma.h>
    #define EIGHT(x) "{" #x "0, " #x "1, " #x "2, " #x "3, " #x "4, " #x "5, " #x "6, " #x "7}"
    #define PRODUCT(name, T, Sum, m, n, k, factor, sum, types, word, sum_word, A, B, C) \
      __global__ void name(const float* in, double* out) { \
        __shared__ __align__(32) T a[m * k], b[k * n]; \
        __shared__ __align__(32) Sum c[m * n]; \
        for (int i = threadIdx.x; i < m * k; i += 32) a[i] = in[i]; \
        for (int i = threadIdx.x; i < k * n; i += 32) b[i % n * k + i / n] = in[512 + i]; \
        for (int i = threadIdx.x; i < m * n; i += 32) c[i] = in[1024 + i]; \
        __syncwarp(); \
        asm volatile("{ .reg ." word " a<8>, b<8>; .reg ." sum_word " c<8>;" \
            "wmma.load.a.sync.aligned.row.m" #m "n" #n "k" #k ".shared." factor " " A ", [%0];" \
            "wmma.load.b.sync.aligned.col.m" #m "n" #n "k" #k "." factor " " B ", [%1];" \
            "wmma.load.c.sync.aligned.row.m" #m "n" #n "k" #k "." sum " " C ", [%2], %3;" \
            "wmma.mma.sync.aligned.row.col.m" #m "n" #n "k" #k "." types " " C ", " A ", " B ", " C ";" \
            "wmma.store.d.sync.aligned.row.m" #m "n" #n "k" #k "." sum " [%2], " C "; }" \
            :: "r"(unsigned(__cvta_generic_to_shared(a))), "l"(b), "l"(c), "r"(n) : "memory"); \
        __syncwarp(); \
        for (int i = threadIdx.x; i < m * n; i += 32) out[i] = c[i]; \
      }
    PRODUCT(f16, half, float, 32, 8, 16, "f16", "f32", "f32.f32", "b32", "f32", EIGHT(a), EIGHT(b), EIGHT(c))
    PRODUCT(s8, signed char, int, 8, 32, 16, "s8", "s32", "s32.s8.s8.s32.satfinite", "b32", "b32",
            "{a0}", "{b0, b1, b2, b3}", EIGHT(c))
    PRODUCT(tf32, float, float, 16, 16, 8, "tf32", "f32", "f32.tf32.tf32.f32", "b32", "f32",
            "{a0, a1, a2, a3}", "{b0, b1, b2, b3}", EIGHT(c))
    PRODUCT(f64, double, double, 8, 8, 4, "f64", "f64", "rn.f64.f64.f64.f64", "f64", "f64",
            "{a0}", "{b0}", "{c0, c1}"))");
  const auto values = random_values(std::uniform_int_distribution(-8, 8));
  for (const Shape& shape :
       {Shape{32, 8, 16, "f16"}, {8, 32, 16, "s8"}, {16, 16, 8, "tf32"}, {8, 8, 4, "f64"}}) {
    const auto out = device().zeros<double>(shape.m * shape.n);
    program.kernel(shape.factor).launch({.block = 32}, device().upload(values), out);
    std::vector<double> sums = expected(shape, values);
    sums.resize(out.size());
    EXPECT_EQ(out.download(), sums) << shape.factor;
  }
}

constexpr std::string_view with_and_without = R"(
  #include <mma.h>
  using namespace nvcuda::wmma;
  template <bool multiplies> __global__ void k(float* out) {
    fragment<matrix_a, 16, 16, 16, half, row_major> a;
    fragment<matrix_b, 16, 16, 16, half, col_major> b;
    fragment<accumulator, 16, 16, 16, float> sum;
    fill_fragment(a, 2), fill_fragment(b, 3), fill_fragment(sum, 1);
    if (multiplies) mma_sync(sum, a, b, sum);
    store_matrix_sync(out, sum, 16, mem_row_major);
  }
  template __global__ void k<true>(float*);
  template __global__ void k<false>(float*);)";

bool uses_tensor_cores(const Device& device, const Program& program, std::string_view name) {
  const auto out = device.zeros<float>(256);
  return program.kernel(name).prepare({.block = 32}, out).plan().uses_tensor_cores;
}

TEST_P(Wmma, PlansSayWhetherTensorCoresAreUsed) {
  const Program program = compile(with_and_without);
  EXPECT_EQ(uses_tensor_cores(device(), program, "k<true>"), on_gpu());
  EXPECT_FALSE(uses_tensor_cores(device(), program, "k<false>"));
}

TEST(WmmaEngines, RoundAlike) {
  const Device cpu = Device::cpu();
  const Program vector = cpu.compile(products, {.engine = Engine::vector});
  const Program fibers = cpu.compile(products, {.engine = Engine::fibers});
  const auto values = random_values(std::normal_distribution(0.0, 30.0));
  for (const Shape& shape : all_shapes() | std::views::take(4)) {
    EXPECT_EQ(run(cpu, vector, shape, values), run(cpu, fibers, shape, values)) << shape.factor;
  }
}

TEST(WmmaForAbsentGpu, UsesTensorCores) {
  const Device gpu = Device::absent_cuda(75);
  const Program program = gpu.compile(with_and_without);
  EXPECT_TRUE(uses_tensor_cores(gpu, program, "k<true>"));
  EXPECT_FALSE(uses_tensor_cores(gpu, program, "k<false>"));
}

}  // namespace
}  // namespace lanewise
