#include <numeric>

#include "support/device_test.h"

namespace lanewise {
namespace {

using test::throws;
using testing::Each;
using testing::ElementsAre;

class Buffers : public test::DeviceTest {};
LANEWISE_ON_CPU_AND_GPU(Buffers);

TEST_P(Buffers, SlicesShareMemoryAndKeepItAlive) {
  Buffer<int> whole = device().upload(std::vector{1, 2, 3, 4});
  const Buffer<int> middle = whole.slice(1, 2);
  middle.write(std::vector{7, 8});
  EXPECT_THAT(whole.download(), ElementsAre(1, 7, 8, 4));
  EXPECT_TRUE(whole.slice(4).empty());
  whole = {};
  const Buffer<int> other = device().zeros<int>(4);
  EXPECT_THAT(middle.download(), ElementsAre(7, 8));
}

TEST_P(Buffers, BadRangesAreRefused) {
  const Buffer<int> buffer = device().zeros<int>(3);
  const Buffer<const int> constant = buffer;
  const Stream& stream = device().default_stream();
  EXPECT_THAT([&] { buffer.slice(4); }, throws<UsageError>("from 4", "of 3"));
  EXPECT_THAT([&] { buffer.slice(1, SIZE_MAX); }, throws<UsageError>("does not fit"));
  EXPECT_THAT([&] { buffer.as<double>(); }, throws<UsageError>("12 bytes"));
  EXPECT_THAT([&] { buffer.write(std::vector{1}); }, throws<UsageError>("12 bytes"));
  EXPECT_THAT([&] { stream.zero(constant); }, throws<UsageError>("read-only"));
  EXPECT_THAT([&] { stream.copy(buffer, buffer.slice(1)); }, throws<UsageError>("8 bytes"));
  EXPECT_THAT([&] { stream.copy(buffer.slice(0, 2), buffer.slice(1)); },
              throws<UsageError>("overlap"));
  EXPECT_THAT([] { device().empty<double>(SIZE_MAX / 4); }, throws<UsageError>("exceeds"));
  EXPECT_THAT([] { device().view<int>(nullptr, 1); }, throws<UsageError>("cannot view"));
}

TEST_P(Buffers, EmptyOnesWork) {
  const Buffer<float> none = device().upload(std::vector<float>());
  device().default_stream().copy(none, device().zeros<float>(0));
  EXPECT_THAT(none.download(), ElementsAre());
  EXPECT_EQ(none.device(), device());
}

TEST_P(Buffers, FreedMemoryIsReusedAndClearedOnRequest) {
  device().synchronize();
  device().trim();
  const void* first = device().upload(std::vector(1000, 5)).address();
  const Buffer<int> second = device().zeros<int>(999);
  EXPECT_EQ(second.address(), first);
  EXPECT_THAT(second.download(), Each(0));
}

TEST_P(Buffers, PinnedMemoryReachesTheHostAndKernels) {
  const Buffer<int> host = device().pinned<int>(3), on_device = device().empty<int>(3);
  std::iota(host.data(), host.data() + 3, 1);
  device().default_stream().copy(on_device, host);
  kernel("__global__ void k(const int* in, int* out) { out[threadIdx.x] = 2 * in[threadIdx.x]; }")
      .launch({.block = 3}, on_device, host);
  device().synchronize();
  EXPECT_THAT(std::vector(host.data(), host.data() + 3), ElementsAre(2, 4, 6));
}

TEST_P(Buffers, OnlyTheCpuViewsOrdinaryMemory) {
  int value = 1;
  if (on_gpu()) {
    EXPECT_THAT([&] { device().view(&value, 1); }, throws<UsageError>("not memory of cuda:0"));
    return;
  }
  kernel("__global__ void k(int* p) { *p += 1; }").launch({}, device().view(&value, 1));
  device().synchronize();
  EXPECT_EQ(value, 2);
}

class Streams : public test::DeviceTest {
 protected:
  // Enough work that the host runs ahead of it.
  static constexpr LaunchConfig slow{.grid = 64, .block = 64};
  static constexpr int count = 64 * 64, steps = 2000;

  static Kernel counting() {
    return kernel(R"(
      __global__ void k(int steps, const volatile int* in, int* out) {
        int i = blockIdx.x * blockDim.x + threadIdx.x, sum = 0;
        for (int step = 0; step < steps; ++step) sum += in[i];
        out[i] = sum;
      })");
  }
  static Buffer<int> ones() { return device().upload(std::vector(count, 1)); }
};
LANEWISE_ON_CPU_AND_GPU(Streams);

TEST_P(Streams, WorkInFlightKeepsItsBuffersCodeAndStream) {
  const Buffer<int> out = device().zeros<int>(count);
  counting().launch(device().create_stream(), slow, steps, ones(), out);
  // If the input had gone back to the pool, this would clear it.
  const Buffer<int> cleared = device().zeros<int>(count);
  EXPECT_THAT(out.download(), Each(steps));
}

TEST_P(Streams, AViewsOwnerLivesUntilTheWorkIsDone) {
  const Buffer<int> in = ones(), out = device().pinned<int>(count);
  out.write(std::vector(count, 0));
  std::ptrdiff_t finished_at_release = -1;
  std::shared_ptr<void> owner(in.data(), [&](void*) {
    finished_at_release = std::count(out.data(), out.data() + count, steps);
  });
  counting().launch(slow, steps, device().view(in.data(), count, std::move(owner)), out);
  device().synchronize();
  EXPECT_EQ(finished_at_release, count);
}

TEST_P(Streams, EventsOrderAndTimeThem) {
  const Kernel k = counting();
  const Stream producer = device().create_stream(), consumer = device().create_stream();
  const Buffer<int> in = ones(), middle = device().zeros<int>(count),
                    out = device().zeros<int>(count);
  const Event start = producer.record();
  k.launch(producer, slow, steps, in, middle);
  const Event produced = producer.record();
  consumer.wait(produced);
  consumer.copy(out, middle);
  consumer.synchronize();
  EXPECT_TRUE(produced.is_done());
  EXPECT_TRUE(consumer.is_idle());
  EXPECT_THAT(out.download(), Each(steps));
  EXPECT_GT(produced.milliseconds_since(start), 0);
}

}  // namespace
}  // namespace lanewise
