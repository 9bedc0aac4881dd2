// On a GPU: a product beside cuBLASLt called directly, and bias and GELU inside it and after it.

#include <fmt/format.h>

#include <cmath>

#include "cuda/driver/cublaslt.h"
#include "lanewise/lanewise.h"
#include "timing.h"

namespace lanewise::benchmarks {
namespace {

namespace lt = cuda::lt;

// Each thread moves 16 bytes, so that the separate steps run at the speed of memory.
constexpr const char* source = R"(
#include <cuda_bf16.h>
struct __align__(16) Eight { nv_bfloat16 x[8]; };

__global__ void add_bias(Eight* c, const Eight* bias) {
  Eight& place = c[(blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x];
  Eight values = place, added = bias[blockIdx.x * blockDim.x + threadIdx.x];
  for (int i = 0; i < 8; ++i) values.x[i] = float(values.x[i]) + float(added.x[i]);
  place = values;
}

__global__ void gelu(Eight* c) {
  Eight& place = c[(blockIdx.y * gridDim.x + blockIdx.x) * blockDim.x + threadIdx.x];
  Eight values = place;
  for (int i = 0; i < 8; ++i) {
    float x = values.x[i];
    values.x[i] = __fdividef(x, 1 + __expf(-1.5957691f * (x + 0.044715f * x * x * x)));
  }
  place = values;
}

__global__ void scramble(nv_bfloat16* x) {
  unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
  x[i] = (i * 2654435761u >> 20) / 4096.0f - 0.5f;
})";

void check(auto status) {
  if (static_cast<int>(status) == 0) return;
  throw DeviceError(fmt::format("a direct call returned {}", static_cast<int>(status)));
}

// The best algorithm by cuBLASLt's heuristic, on a stream of its own. The context is current.
class DirectProduct {
 public:
  DirectProduct(const Device& device, std::int64_t n, bool is_float32)
      : workspace_(device.zeros<std::byte>(32 << 20)) {
    const auto type = is_float32 ? lt::DataType::float32 : lt::DataType::bfloat16;
    check(driver_.stream_create(&stream_, cuda::StreamFlags::non_blocking));
    check(api_.create(&handle_));
    check(api_.operation_create(&operation_, lt::ComputeType::float32, lt::DataType::float32));
    check(api_.layout_create(&layout_, type, n, n, n));
    lt::Preference preference = nullptr;
    const std::uint64_t bytes = workspace_.size();
    check(api_.preference_create(&preference));
    check(api_.preference_set(preference, lt::PreferenceAttribute::workspace_bytes, &bytes,
                              sizeof bytes));
    int count = 0;
    check(api_.suggest(handle_, operation_, layout_, layout_, layout_, layout_, preference, 1,
                       &best_, &count));
  }

  void run(const MatmulBuffers& buffers) const {
    const float one = 1, zero = 0;
    void* c = buffers.c.address();
    check(api_.multiply(handle_, operation_, &one, buffers.b.address(), layout_,
                        buffers.a.address(), layout_, &zero, c, layout_, c, layout_,
                        &best_.algorithm, workspace_.address(), workspace_.size(), stream_));
  }
  void synchronize() const { check(driver_.stream_synchronize(stream_)); }

 private:
  const cuda::Driver driver_;
  const lt::Library api_{"libcublasLt.so.13"};
  AnyBuffer workspace_;
  cuda::StreamHandle stream_ = nullptr;
  lt::Handle handle_ = nullptr;
  lt::Operation operation_ = nullptr;
  lt::Layout layout_ = nullptr;
  lt::Candidate best_;
};

// Gives the time of one call among many.
auto trial(auto submit, auto synchronize) {
  return [=] {
    constexpr int repeats = 40;
    return microseconds([&] {
             for (int i = 0; i < repeats; ++i) submit();
             synchronize();
           }) /
           repeats;
  };
}

class Benchmark {
 public:
  void compare_with_direct_call(std::int64_t n, NumberType type) const {
    const bool is_float32 = type == NumberType::float32;
    const auto matrix = [&] { return random(n * n * (is_float32 ? 2 : 1)); };
    const MatmulBuffers buffers{matrix(), matrix(), matrix()};
    const auto multiply = [&] { stream_.matmul({n, n, n, 1, type}, buffers); };
    multiply();  // which finds the library
    const DirectProduct direct(device_, n, is_float32);
    const auto [ours, theirs] =
        medians(15, on_stream(multiply),
                trial([&] { direct.run(buffers); }, [&] { direct.synchronize(); }));
    fmt::print("{} n = {}: {:.1f} us, cuBLASLt {:.1f}; {:.3f} of its time\n", to_string(type), n,
               ours, theirs, ours / theirs);
  }

  double compare_with_separate_steps(std::int64_t k) const {
    constexpr std::int64_t m = 8192, n = 3072;
    const MatmulBuffers buffers{random(m * k), random(k * n), random(m * n), random(n)};
    const Matmul plain{m, n, k, 1, NumberType::bfloat16};
    Matmul whole = plain;
    whole.activation = Activation::gelu;
    const Kernel add_bias = program_.kernel("add_bias"), gelu = program_.kernel("gelu");
    const LaunchConfig rows{.grid = {1, m}, .block = n / 8};
    const auto [together, apart] =
        medians(15, on_stream([&] { stream_.matmul(whole, buffers); }), on_stream([&] {
                  stream_.matmul(plain, {buffers.a, buffers.b, buffers.c});
                  add_bias.launch(rows, buffers.c, buffers.bias);
                  gelu.launch(rows, buffers.c);
                }));
    fmt::print("bias and GELU, k = {}: {:.1f} us, in three launches {:.1f}; {:.2f} times as fast\n",
               k, together, apart, apart / together);
    return apart / together;
  }

 private:
  AnyBuffer random(std::int64_t halves) const {
    const AnyBuffer buffer = device_.zeros<std::byte>(2 * halves);
    program_.kernel("scramble").launch({.grid = halves / 256, .block = 256}, buffer);
    device_.synchronize();
    return buffer;
  }

  std::function<double()> on_stream(auto submit) const {
    return trial(submit, [this] { stream_.synchronize(); });
  }

  Device device_ = Device::cuda();
  Stream stream_ = device_.default_stream();
  Program program_ = device_.compile(source);
};

void run() {
  const Benchmark benchmark;
  const cuda::Driver driver;
  cuda::ContextHandle context = nullptr;
  check(driver.retain_primary(&context, 0));
  check(driver.context_push(context));
  for (const std::int64_t n : {1024, 2048, 4096, 8192}) {
    benchmark.compare_with_direct_call(n, NumberType::bfloat16);
  }
  benchmark.compare_with_direct_call(2048, NumberType::float32);
  double product = 1;
  for (const std::int64_t k : {256, 768, 1024}) product *= benchmark.compare_with_separate_steps(k);
  fmt::print("geometric mean {:.2f}\n", std::cbrt(product));
}

}  // namespace
}  // namespace lanewise::benchmarks

int main() try {
  lanewise::benchmarks::run();
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
