// Other libraries' memory and streams.

#include "support/device_test.h"

namespace lanewise {
namespace {

using test::throws;
using testing::ElementsAre;

class Foreign : public test::DeviceTest {};
LANEWISE_ON_CPU_AND_GPU(Foreign);

constexpr const char* store_twice = R"(
  __global__ void k(int* a, int* b) { a[4] = 1; b[0] = 2; a[0] = a[4]; })";

Argument::Borrowed borrow(const AnyBuffer& buffer) {
  return {{static_cast<std::byte*>(buffer.address()), buffer.size_bytes()}, buffer.element_type()};
}

TEST_P(Foreign, BorrowedMemoryOverlapsByItsRange) {
  const Kernel k = kernel(store_twice);
  const Buffer<int> memory = device().zeros<int>(12);
  const auto first_after = [&](std::size_t start, bool is_prepared) {
    const auto a = borrow(memory.slice(0, 8)), b = borrow(memory.slice(start));
    is_prepared ? k.prepare({}, a, b).run() : k.launch({}, a, b);
    return memory.download()[0];
  };
  for (const bool is_prepared : {false, true}) {
    EXPECT_EQ(first_after(8, is_prepared), 1);
    EXPECT_EQ(first_after(4, is_prepared), 2);
  }
  EXPECT_THAT([&] { k.launch({}, borrow(memory.as<float>()), memory); },
              throws<UsageError>("argument 1", "float32"));
}

TEST_P(Foreign, AnAdoptedStreamIsTheSameQueue) {
  if (!on_gpu()) {
    EXPECT_THAT([] { device().adopt_stream(nullptr); }, throws<UsageError>("only a GPU"));
    return;
  }
  const Kernel k = kernel(R"(__global__ void k(int* x, int digit) {
    for (long long start = clock64(); clock64() - start < 5000000;) {}
    *x = *x * 10 + digit; })");
  const Buffer<int> x = device().zeros<int>(1);
  const Stream own = device().create_stream();
  k.launch(own, {}, x, 1);
  k.launch(device().adopt_stream(own.native_handle()), {}, x, 2);
  k.launch(own, {}, x, 3);
  EXPECT_THAT(x.download(), ElementsAre(123));
  // The device still waits for work on a stream whose handle has gone.
  k.launch(device().adopt_stream(nullptr), {}, x, 4);
  EXPECT_THAT(x.download(), ElementsAre(1234));
  EXPECT_TRUE(device().is_idle());
}

}  // namespace
}  // namespace lanewise
