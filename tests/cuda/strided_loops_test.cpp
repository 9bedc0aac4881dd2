#include <fmt/format.h>

#include <numeric>

#include "support/device_test.h"

namespace lanewise {
namespace {

class StridedLoops : public test::DeviceTest {};
LANEWISE_ON_CPU_AND_GPU(StridedLoops);

// The GPU runs these in batches: every trip count, and every way to leave, must give the same.
TEST_P(StridedLoops, VisitEachElementOnceAndInOrder) {
  constexpr unsigned threads = 6, size = 64;
  std::vector<unsigned> values(size);
  std::iota(values.rbegin(), values.rend(), 0);
  const Buffer<unsigned> in = device().upload(values);
  for (const char* index : {"int", "unsigned", "size_t"}) {
    const Kernel k = kernel(fmt::format(R"(
      __global__ void k({0} n, const unsigned* in, unsigned* out, unsigned* hashes) {{
        unsigned hash = 0, id = blockIdx.x * blockDim.x + threadIdx.x;
        for ({0} i = id; i < n; i += gridDim.x * blockDim.x) {{
          hash = hash * 31 + in[in[i]] + in[hash % 64];
          if (in[i] % 3) out[i] += hash;
        }}
        hashes[id] = hash;
      }})",
                                        index));
    for (unsigned n = 0; n <= size; n += 3) {
      std::vector<unsigned> want(size), want_hashes(threads);
      for (unsigned i = 0; i < n; ++i) {
        unsigned& hash = want_hashes[i % threads];
        hash = hash * 31 + values[values[i]] + values[hash % 64];
        if (values[i] % 3 != 0) want[i] = hash;
      }
      const auto out = device().zeros<unsigned>(size), hashes = device().zeros<unsigned>(threads);
      k.launch({.grid = 3, .block = 2}, n, in, out, hashes);
      EXPECT_EQ(out.download(), want) << index << ' ' << n;
      EXPECT_EQ(hashes.download(), want_hashes) << index << ' ' << n;
    }
  }
}

TEST_P(StridedLoops, MayCountDownByWrapping) {
  const Buffer<int> in = device().upload(std::vector{1, 2, 4, 8, 16, 32}),
                    out = device().zeros<int>(1);
  kernel(R"(
    __global__ void k(unsigned step, unsigned n, const int* in, int* out) {
      for (unsigned i = 5; i < n; i += step) *out += in[i];
    })")
      .launch({}, 0u - 2, 1000, in, out);
  EXPECT_EQ(out.download()[0], 42);
}

}  // namespace
}  // namespace lanewise
