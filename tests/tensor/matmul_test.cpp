#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <filesystem>
#include <numbers>
#include <random>

#include "support/device_test.h"

namespace lanewise {
namespace {

using enum NumberType;
using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class MatrixProducts : public test::DeviceTest {
 protected:
  static Buffer<float> floats(const std::vector<float>& values) { return device().upload(values); }

  static MatmulPlan plan_of(const Matmul& product) {
    const auto zeros = [](std::int64_t count) { return device().zeros<std::byte>(8 * count); };
    Graph graph(device());
    graph.matmul(product, {zeros(product.m * product.k), zeros(product.k * product.n),
                           zeros(product.m * product.n)});
    const Executable executable = graph.compile();
    executable.run();
    device().synchronize();
    return *executable.operations().at(0).matmul;
  }
};
LANEWISE_ON_CPU_AND_GPU(MatrixProducts);

// Calls `use` with a value of a C++ type that has the same bits, or the top half of them.
void with_type(NumberType type, const auto& use) {
  if (type == float64) return use(double{});
  if (type == float16) return use(_Float16{});
  if (type == int8) return use(std::int8_t{});
  if (type == int32) return use(std::int32_t{});
  use(float{});
}

AnyBuffer upload(const Device& device, const std::vector<double>& values, NumberType type) {
  std::vector<std::byte> bytes;
  with_type(type, [&]<class T>(T) {
    for (const double value : values) {
      const auto bits = std::bit_cast<std::array<std::byte, sizeof(T)>>(static_cast<T>(value));
      bytes.insert(bytes.end(), bits.begin() + (type == bfloat16 ? 2 : 0), bits.end());
    }
  });
  return device.upload(bytes);
}

std::vector<double> download(const AnyBuffer& buffer, NumberType type) {
  const std::vector<std::byte> bytes = buffer.as<std::byte>().download();
  std::vector<double> values;
  with_type(type, [&]<class T>(T) {
    const std::size_t skipped = type == bfloat16 ? 2 : 0;
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(T) - skipped) {
      std::array<std::byte, sizeof(T)> bits{};
      std::memcpy(&bits[skipped], &bytes[at], sizeof(T) - skipped);
      values.push_back(static_cast<double>(std::bit_cast<T>(bits)));
    }
  });
  return values;
}

// A product of small integers, so that every sum is exact in every order.
class RandomProduct {
 public:
  RandomProduct(unsigned seed, NumberType type, NumberType result, std::int64_t k)
      : random_(seed), unit_(seed % 2 == 0 ? 16 : 1) {
    const int activations = type == int8 ? 2 : 3;
    product = {.m = unit_ * pick(1, 80 / unit_),
               .n = unit_ * pick(1, 80 / unit_),
               .k = k,
               .batches = pick(1, 3),
               .type = type,
               .result_type = result,
               .alpha = type == int8 ? -3 : 1.0 / 64,
               .beta = static_cast<double>(pick(0, 2)),
               .activation = static_cast<Activation>(pick(0, activations - 1)),
               .config = {.layout = static_cast<MatrixLayout>(pick(0, 1))}};
    a_ = make(product.a, product.m, k, /*is_input=*/true);
    b_ = make(product.b, k, product.n, /*is_input=*/true);
    c_ = make(product.c, product.m, product.n, /*is_input=*/false);
    if (pick(0, 1) == 1) bias_ = values(is_row_major() ? product.n : product.m);
  }

  MatmulBuffers buffers(const Device& device) const {
    return {upload(device, a_, product.type), upload(device, b_, product.type),
            upload(device, c_, *product.result_type), upload(device, bias_, *product.result_type)};
  }

  // All of C's buffer, gaps included.
  std::vector<double> expected() const {
    std::vector<double> c = c_;
    for (std::int64_t index = 0; index < product.batches * product.m * product.n; ++index) {
      const std::int64_t batch = index / (product.m * product.n);
      const std::int64_t row = index / product.n % product.m;
      const std::int64_t column = index % product.n;
      double sum = 0;
      for (std::int64_t i = 0; i < product.k; ++i) {
        sum += a_[place(product.a, batch, row, i)] * b_[place(product.b, batch, i, column)];
      }
      double& x = c[place(product.c, batch, row, column)];
      x = product.alpha * sum + product.beta * x;
      if (!bias_.empty()) x += bias_[is_row_major() ? column : row];
      if (product.activation == Activation::relu) x = std::max(x, 0.0);
      if (product.activation != Activation::gelu) continue;
      x *= (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
    }
    return c;
  }

  Matmul product;

 private:
  bool is_row_major() const { return product.config.layout == MatrixLayout::row_major; }
  std::int64_t pick(std::int64_t least, std::int64_t most) {
    return least + static_cast<std::int64_t>(random_() % (most - least + 1));
  }

  std::vector<double> values(std::int64_t count) {
    std::vector<double> all(count);
    for (double& value : all) value = product.type == int8 ? pick(-128, 127) : pick(-8, 8);
    return all;
  }

  std::vector<double> make(MatrixStorage& storage, std::int64_t rows, std::int64_t columns,
                           bool is_input) {
    storage.transposed = is_input && pick(0, 1) == 1;
    if (storage.transposed == is_row_major()) std::swap(rows, columns);
    storage.leading_dimension = columns + unit_ * pick(0, 1);
    const std::int64_t size = rows * *storage.leading_dimension + unit_ * pick(0, 1);
    storage.batch_stride = is_input && pick(0, 3) == 0 ? 0 : size;
    return values(size * product.batches);
  }

  std::int64_t place(const MatrixStorage& storage, std::int64_t batch, std::int64_t row,
                     std::int64_t column) const {
    if (storage.transposed == is_row_major()) std::swap(row, column);
    return batch * *storage.batch_stride + row * *storage.leading_dimension + column;
  }

  std::mt19937 random_;
  std::int64_t unit_;  // of sizes; tensor cores need multiples of 16 bytes
  std::vector<double> a_, b_, c_, bias_;
};

TEST_P(MatrixProducts, OfEveryTypeAndShapeRoundOnce) {
  struct Types {
    NumberType input, result;
    double half_ulp;
  };
  unsigned seed = 0;
  for (const auto [input, result, half_ulp] : {Types{float64, float64, 0},
                                               {float32, float32, 0},
                                               {float16, float16, 0x1p-11},
                                               {float16, float32, 0},
                                               {bfloat16, bfloat16, 0x1p-8},
                                               {bfloat16, float32, 0},
                                               {int8, int32, 0}}) {
    for (const std::int64_t k : {37, 48, 1, 64, 5, 528}) {
      SCOPED_TRACE(fmt::format("{} to {}, seed {}", to_string(input), to_string(result), ++seed));
      const RandomProduct random(seed, input, result, k);
      const MatmulBuffers buffers = random.buffers(device());
      Graph graph(device());
      if (seed % 4 < 2) {
        device().default_stream().matmul(random.product, buffers);
      } else {
        graph.matmul(random.product, buffers);
        graph.compile().run();
      }
      // cuBLASLt's GELU uses the GPU's approximate tanh, which is good to 11 bits.
      const double gelu = random.product.activation != Activation::gelu ? 0
                          : on_gpu()                                    ? 2e-3
                                                                        : 1e-5;
      const std::vector<double> got = download(buffers.c, result);
      const std::vector<double> want = random.expected();
      for (std::size_t i = 0; i < want.size(); ++i) {
        const double error = std::abs(got[i] - want[i]);
        if (error <= std::abs(want[i]) * half_ulp + gelu) continue;
        ADD_FAILURE() << "element " << i << " is " << got[i] << ", not " << want[i];
        break;
      }
    }
  }
}

TEST_P(MatrixProducts, KeepEverySixteenBitValue) {
  std::vector<std::uint16_t> finite;
  for (unsigned bits = 1; bits < 0x7c00; ++bits) finite.push_back(bits | (bits & 1) << 15);
  finite.push_back(0x7c00);
  const Buffer<std::uint16_t> c = device().zeros<std::uint16_t>(finite.size());
  device().default_stream().matmul({.m = 1, .n = std::ssize(finite), .k = 1, .type = float16},
                                   {upload(device(), {1}, float16), device().upload(finite), c});
  EXPECT_EQ(c.download(), finite);
}

TEST_P(MatrixProducts, ThatAreLargeAreSharedOutWhole) {
  constexpr std::int64_t m = 1100, n = 530, k = 24;
  for (const NumberType type : {float32, bfloat16}) {
    std::vector<double> a(m * k), b(k * n);
    for (std::int64_t row = 0; row < m; ++row) a[row * k + row % k] = 1;
    for (std::int64_t i = 0; i < k * n; ++i) b[i] = static_cast<double>(i % 251);
    const Buffer<float> c = floats(std::vector<float>(m * n, NAN));
    device().default_stream().matmul({.m = m, .n = n, .k = k, .type = type, .result_type = float32},
                                     {upload(device(), a, type), upload(device(), b, type), c});
    std::vector<float> want(m * n);
    for (std::int64_t i = 0; i < m * n; ++i) want[i] = static_cast<float>(b[i % (k * n)]);
    EXPECT_TRUE(c.download() == want) << to_string(type);
  }
}

TEST_P(MatrixProducts, UseTensorCoresOnlyAsAllowed) {
  Matmul product{.m = 512, .n = 512, .k = 512};
  const char* on_cpu = __builtin_cpu_supports("avx512f") ? "oneDNN" : "OpenBLAS";
  EXPECT_EQ(plan_of(product).library, on_gpu() ? "cuBLASLt" : on_cpu);
  EXPECT_FALSE(plan_of(product).uses_tensor_cores);
  product.config.input = tf32;
  EXPECT_EQ(plan_of(product).uses_tensor_cores, on_gpu());
  EXPECT_EQ(plan_of(product).remarks.empty(), on_gpu());
  product = {.m = 512, .n = 512, .k = 512, .type = float16};
  EXPECT_EQ(plan_of(product).uses_tensor_cores, on_gpu());
  product.config.accumulator = float16;
  EXPECT_EQ(plan_of(product).remarks.empty(), on_gpu());
  product.use_tensor_cores = false;
  EXPECT_FALSE(plan_of(product).uses_tensor_cores);
}

TEST_P(MatrixProducts, KeepAllTheBitsOfFloat32) {
  constexpr std::int64_t n = 256;
  constexpr float fine = 1 + 0x1p-15F;
  const Buffer<float> c = device().zeros<float>(n * n);
  device().default_stream().matmul({.m = n, .n = n, .k = n}, {floats(std::vector(n * n, fine)),
                                                              floats(std::vector(n * n, 1.F)), c});
  EXPECT_THAT(c.download(), Each(n * fine));
}

TEST_P(MatrixProducts, TakeATileOrSayThatTheyCannot) {
  Matmul product{.m = 1024, .n = 1024, .k = 256, .type = bfloat16, .config = {.tile = {{3, 5}}}};
  EXPECT_THAT(plan_of(product).remarks, Contains(HasSubstr("the tile is ignored")));
  if (!on_gpu()) return;
  for (const TileShape tile : {TileShape{128, 64}, TileShape{128, 128}}) {
    product.config.tile = tile;
    EXPECT_EQ(plan_of(product).tile, tile);
  }
}

TEST_P(MatrixProducts, AreOrderedWithKernelsInAGraphAndFollowNewBuffers) {
  const Kernel add = kernel(
      "__global__ void k(float* to, const float* from, float x) {"
      "  to[threadIdx.x] = from[threadIdx.x] + x; }");
  const Buffer<float> a = floats({0, 1, 2, 3}), b = floats({1, 0, 0, 2});
  const Buffer<float> out = device().zeros<float>(4);
  Graph graph(device());
  const Buffer<float> before = graph.scratch<float>(4), after = graph.scratch<float>(4);
  graph.launch(add, {.block = 4}, before, a, 1.0F);
  graph.record([&] { device().default_stream().matmul({2, 2, 2}, {before, b, after}); });
  graph.launch(add, {.block = 4}, out, after, 10.0F);
  const Executable executable = graph.compile();
  executable.run();
  EXPECT_THAT(out.download(), ElementsAre(11, 14, 13, 18));
  executable.bind(b, floats({0, 1, 1, 0}));
  executable.run();
  EXPECT_THAT(out.download(), ElementsAre(12, 11, 14, 13));
  EXPECT_EQ(executable.fallback_reason(), "");
  const Operation step = executable.operations().at(1);
  EXPECT_EQ(step.kind, OperationKind::matrix_product);
  EXPECT_THAT(step.dependencies, ElementsAre(0));
  EXPECT_THAT(executable.explain(), HasSubstr("without tensor cores"));
}

TEST_P(MatrixProducts, NameWhatIsWrongWithThem) {
  const Buffer<float> x = device().zeros<float>(16), y = device().zeros<float>(16);
  const auto expect_error = [](const Matmul& product, const MatmulBuffers& buffers,
                               const char* text) {
    EXPECT_THAT([&] { device().default_stream().matmul(product, buffers); },
                test::throws<UsageError>(text));
  };
  expect_error({4, 0, 4}, {x, x, y}, "n is 0");
  expect_error({4, 4, 5}, {x, x, y}, "A has 16 elements, but needs 20");
  expect_error({4, 4, 4}, {x, {}, y}, "B has 0 elements");
  expect_error({4, 4, 4}, {x, x, y, x.slice(13)}, "the bias has 3 elements");
  expect_error({4, 4, 4}, {x, y, y}, "C overlaps B");
  expect_error({4, 4, 4}, {x, x, y.read_only()}, "read-only");
  expect_error({4, 4, 4}, {x.as<int>(), x, y}, "A holds int32, not float32");
  expect_error({1, 1, 1}, {x.as<std::byte>().slice(2), x, y}, "multiple of 4 bytes");
  expect_error({.m = 2, .n = 4, .k = 2, .b = {.leading_dimension = 3}}, {x, x, y},
               "the leading dimension of B is 3");
  expect_error({.m = 2, .n = 2, .k = 2, .batches = 2, .c = {.batch_stride = 3}}, {x, x, y},
               "the batches of C overlap");
  expect_error({.m = 1, .n = 1, .k = 1, .batches = 5, .a = {.batch_stride = 1LL << 62}}, {x, x, y},
               "A has 16 elements");
  expect_error({.m = 1, .n = 1, .k = 1, .result_type = float16}, {x, x, y}, "must be float32");
  expect_error({.m = 1, .n = 1, .k = 1, .type = int8, .alpha = 0.5}, {x, x, y}, "32-bit integers");
}

TEST(MatrixProductsOnTheCpu, StartNoThreadsAndSurviveAFork) {
  constexpr std::int64_t n = 512;
  const Device device = Device::cpu();
  const Buffer<float> ones = device.upload(std::vector<float>(n * n, 1));
  const auto is_right = [&] {
    const Buffer<float> c = device.zeros<float>(n * n);
    device.default_stream().matmul({n, n, n}, {ones, ones, c});
    return c.download() == std::vector<float>(n * n, n);
  };
  ASSERT_TRUE(is_right());
  const pid_t child = fork();
  if (child == 0) {
    if (!is_right()) _exit(1);
    const auto threads =
        std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task"));
    // The caller, and at least one worker.
    _exit(threads <= std::max(device.properties().processors, 2) ? 0 : 2);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace lanewise
