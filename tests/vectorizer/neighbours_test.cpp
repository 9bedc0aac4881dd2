// The ways in which stencils find a neighbour give what the same C++ gives on the host, and need no
// gathers away from the borders.

#include <fmt/format.h>

#include <cstdlib>
#include <random>

#include "support/device_test.h"

namespace lanewise::test {
namespace {

using testing::Contains;
using testing::Field;
using testing::HasSubstr;
using testing::Not;

struct Rule {
  const char* text;
  int (*apply)(int x, int y, int n);
};

// The kernel and the host compile the same words.
#define RULE(...)                                                                           \
  Rule {                                                                                    \
    #__VA_ARGS__,                                                                           \
        []([[maybe_unused]] int x, [[maybe_unused]] int y, [[maybe_unused]] int n) -> int { \
          __VA_ARGS__                                                                       \
        }                                                                                   \
  }

class Neighbours : public DeviceTest {
 protected:
  static constexpr int margin = 64;
  static constexpr std::array blocks{Dim3(32, 4), Dim3(16, 16), Dim3(128, 1)};

  // Each cell that `is_updated` adds the cell of its row at `neighbour`.
  template <class T>
  void check(const char* type, const Rule& neighbour, const Rule& is_updated, const Dim3& block) {
    SCOPED_TRACE(fmt::format("{} {} {}, {} wide", type, neighbour.text, is_updated.text, block.x));
    const Kernel k = kernel(fmt::format(R"(
        __device__ int neighbour(int x, int y, int n) {{ {1} }}
        __device__ int is_updated(int x, int y, int n) {{ {2} }}
        __global__ void k({0}* out, const {0}* in, const int* shifts, int n, int rows) {{
          const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
          if (x >= n || y >= rows || !is_updated(x, y, n)) return;
          out[y * n + x] += in[{3} + y * n + neighbour(x + shifts[blockIdx.y], y, n)];
        }})",
                                        type, neighbour.text, is_updated.text, margin));
    for (int round = 0; round < 6; ++round) {
      const int n = 40 + int(random_() % 300), rows = 1 + int(random_() % 40);
      const Dim3 grid((n - 1) / block.x + 1, (rows - 1) / block.y + 1);
      std::vector<int> shifts(grid.y);
      for (int& shift : shifts) shift = int(random_() % 41) - 20;
      std::vector<T> in(n * rows + 2 * margin), expected(std::size_t(n) * rows);
      for (T& each : in) each = T(1 + random_() % 100);
      for (int i = 0; i < n * rows; ++i) {
        const int x = i % n, y = i / n;
        if (is_updated.apply(x, y, n))
          expected[i] = in[margin + y * n + neighbour.apply(x + shifts[y / block.y], y, n)];
      }
      const Buffer<T> out = device().zeros<T>(expected.size());
      const Launch launch =
          k.prepare({grid, block}, out, device().upload(in), device().upload(shifts), n, rows);
      launch.run();
      ASSERT_EQ(out.download(), expected) << n << " by " << rows;
      if (round == 0 && block.x >= 32)
        EXPECT_THAT(launch.plan().remarks,
                    Not(Contains(Field(&Remark::text, HasSubstr("gathers")))));
    }
  }

  std::mt19937 random_{5};
};
LANEWISE_ON_TARGETS(Neighbours, at_width(cpu_vector, 256), at_width(cpu_vector, 512));

constexpr Rule always = RULE(return 1;);

TEST_P(Neighbours, AreClampedWrappedOrMirroredAtTheBorders) {
  constexpr std::array rules {
    RULE(return x < 0    ? 0
                : x >= n ? n - 1
                         : x;),
        RULE(return x == -1  ? n - 1
                    : x == n ? 0
                             : x;),
        RULE(return (x + n) % n;), RULE(return (x % n + n) % n;),
        RULE(return n - 1 - abs(n - 1 - abs(x));),
        RULE(if (x < 0) x = -x - 1; else if (x >= n) x = 2 * n - 1 - x; return x;)
  };
  for (const Rule& rule : rules) {
    for (const Dim3& block : blocks) check<float>("float", rule, always, block);
  }
}

TEST_P(Neighbours, LieOnACoarserGrid) {
  for (const Rule& rule :
       { RULE(return x / 2;), RULE(return x >> 1;), RULE(return (x + y) / 4;) }) {
    check<unsigned char>("unsigned char", rule, always, blocks[0]);
    check<double>("double", rule, always, blocks[1]);
    check<float>("float", rule, always, blocks[2]);
  }
}

TEST_P(Neighbours, ServeTheSquaresOfOneColour) {
  constexpr std::array rules {
    RULE(return (x + y) % 2 == n % 2;), RULE(return (x ^ y ^ n) & 1;), RULE(return (x + n) & 1;),
        RULE(return (x - y - 50) % 2 != n % 3;), RULE(return (x + y * n) % 2 == 0;)
  };
  for (const Rule& rule : rules) {
    check<double>("double", RULE(return x;), rule, blocks[1]);
    check<float>("float", RULE(return x;), rule, blocks[0]);
    check<unsigned char>("unsigned char", RULE(return x;), rule, blocks[2]);
  }
}

}  // namespace
}  // namespace lanewise::test
