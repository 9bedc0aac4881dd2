// A loop that divides by one number multiplies instead, and still gets the host's results.

#include <climits>
#include <random>

#include "support/device_test.h"

namespace lanewise::test {
namespace {

class Reciprocals : public DeviceTest {};
LANEWISE_ON_TARGETS(Reciprocals, cpu_vector);

TEST_P(Reciprocals, GiveExactQuotientsAndRemainders) {
  const Kernel k = kernel(R"(
      __global__ void k(int* out, const int* in, int n, int d) {
        for (int i = 0; i < n; ++i) {
          out[i] = in[i] / d;
          out[n + i] = in[n + i] % d;
          out[2 * n + i] = in[2 * n + i] / unsigned(d);
          out[3 * n + i] = in[3 * n + i] % unsigned(d);
        }
      })");
  std::mt19937 random(7);
  std::vector<int> divisors{1, -1, 2, 3, 7, -7, 65536, INT_MAX, INT_MIN, INT_MIN + 1, -2};
  for (int i = 0; i < 200; ++i) divisors.push_back(int(random()) >> i % 32 | 1 << i % 3);
  for (const int d : divisors) {
    std::vector<int> numbers{0, 1, -1, INT_MAX, INT_MIN + 1, d == -1 ? 0 : INT_MIN};
    for (int i = 0; i < 60; ++i) {
      const unsigned multiple = unsigned(random()) / unsigned(d) * unsigned(d);
      const int near = int(multiple + i % 3 - 1);
      if (near != INT_MIN) numbers.push_back(near);
    }
    std::vector<int> in, expected;
    for (int form = 0; form < 4; ++form) {
      for (const int a : numbers) {
        const std::array results{a / d, a % d, int(unsigned(a) / unsigned(d)),
                                 int(unsigned(a) % unsigned(d))};
        in.push_back(a);
        expected.push_back(results[form]);
      }
    }
    const Buffer<int> out = device().zeros<int>(in.size());
    k.launch({}, out, device().upload(in), int(numbers.size()), d);
    ASSERT_EQ(out.download(), expected) << d;
  }
}

}  // namespace
}  // namespace lanewise::test
