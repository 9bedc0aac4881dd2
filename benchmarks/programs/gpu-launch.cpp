// On a GPU: a launch beside a raw cuLaunchKernel, and saxpy beside a copy of as many bytes.

#include <fmt/format.h>

#include "cuda/driver/driver.h"
#include "lanewise/lanewise.h"
#include "timing.h"

namespace lanewise::benchmarks {
namespace {

constexpr int block = 256;

constexpr const char* source = R"(
__global__ void saxpy(int n, float a, const float* x, float* y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
})";

// The same parameters and no work, which can only favour the raw launch.
constexpr const char* empty_ptx = R"(
.version 6.0
.target sm_70
.address_size 64
.visible .entry empty(.param .u32 n, .param .f32 a, .param .u64 x, .param .u64 y) { ret; }
)";

void check(cuda::Result result) {
  if (result == cuda::Result::success) return;
  throw DeviceError(fmt::format("the driver returned {}", static_cast<int>(result)));
}

// An empty kernel, launched with nothing but the driver. Its context is current meanwhile.
class RawKernel {
 public:
  RawKernel() {
    cuda::ModuleHandle module = nullptr;
    check(api_.retain_primary(&context_, 0));
    enter();
    check(api_.module_load(&module, empty_ptx));
    check(api_.module_function(&function_, module, "empty"));
    check(api_.stream_create(&stream_, cuda::StreamFlags::non_blocking));
    leave();
  }

  void enter() const { check(api_.context_push(context_)); }
  void leave() { check(api_.context_pop(&context_)); }

  void launch(int n, float a, const void* x, void* y) const {
    const std::array<const void*, 4> parameters{&n, &a, static_cast<const void*>(&x),
                                                static_cast<const void*>(&y)};
    check(api_.launch(function_, 1, 1, 1, block, 1, 1, 0, stream_, parameters.data(), nullptr));
  }
  void synchronize() const { check(api_.stream_synchronize(stream_)); }

 private:
  cuda::Driver api_;
  cuda::ContextHandle context_ = nullptr;
  cuda::FunctionHandle function_ = nullptr;
  cuda::StreamHandle stream_ = nullptr;
};

// The host's time for each launch, in batches too short to fill the driver's queue.
double time_submitting(auto submit, auto wait) {
  constexpr int batch = 200;
  const double time = microseconds([&] {
    for (int i = 0; i < batch; ++i) submit();
  });
  wait();
  return time / batch;
}

void compare_launches(const Kernel& saxpy) {
  const Device device = saxpy.device();
  const Buffer<float> x = device.zeros<float>(block);
  const Buffer<float> y = device.zeros<float>(block);
  const Launch prepared = saxpy.prepare({1, block}, block, 2.0F, x, y);
  RawKernel raw;
  const auto time_raw = [&] {
    raw.enter();
    const double time = time_submitting([&] { raw.launch(block, 2, x.data(), y.data()); },
                                        [&] { raw.synchronize(); });
    raw.leave();
    return time;
  };
  const auto wait = [&] { device.synchronize(); };
  const auto [bare, plain, ready] = medians(
      501, time_raw,
      [&] { return time_submitting([&] { saxpy.launch({1, block}, block, 2.0F, x, y); }, wait); },
      [&] { return time_submitting([&] { prepared.run(); }, wait); });
  fmt::print("cuLaunchKernel {:.3f} us; Kernel::launch {:.3f} us, {:.3f} times; ", bare, plain,
             plain / bare);
  fmt::print("Launch::run {:.3f} us, {:.3f} times\n", ready, ready / bare);
}

void compare_bandwidth(const Kernel& saxpy, int n) {
  const Device device = saxpy.device();
  const Stream& stream = device.default_stream();
  const Launch launch = saxpy.prepare({ceil_div(n, block), block}, n, 2.0F, device.zeros<float>(n),
                                      device.zeros<float>(n));
  const std::size_t bytes = 3 * sizeof(float) * n;
  const AnyBuffer from = device.zero_bytes(bytes / 2);
  const AnyBuffer to = device.zero_bytes(bytes / 2);
  const auto gigabytes_per_second = [&](auto submit) {
    constexpr int repeats = 10;
    submit();
    const Event start = stream.record();
    for (int i = 0; i < repeats; ++i) submit();
    return repeats * static_cast<double>(bytes) / stream.record().milliseconds_since(start) / 1e6;
  };
  const auto [copy, ours] = medians(
      21, [&] { return gigabytes_per_second([&] { stream.copy(to, from); }); },
      [&] { return gigabytes_per_second([&] { launch.run(); }); });
  fmt::print("{} MB moved: copy {:.0f} GB/s; saxpy {:.0f} GB/s, {:.3f} of it\n", bytes / 1'000'000,
             copy, ours, ours / copy);
}

void run() {
  const Device device = Device::cuda();
  fmt::print("{}\n", device.properties().name);
  const Kernel saxpy = device.compile(source).kernel("saxpy");
  compare_launches(saxpy);
  for (const int n : {20'000'000, 200'000'000}) compare_bandwidth(saxpy, n);
}

}  // namespace
}  // namespace lanewise::benchmarks

int main() try { lanewise::benchmarks::run(); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
