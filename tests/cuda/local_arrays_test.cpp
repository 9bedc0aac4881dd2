// Arrays of a thread's own, which a GPU keeps in registers or else moves word by word.

#include <numeric>

#include "support/device_test.h"

namespace lanewise::test {
namespace {

using testing::ContainsRegex;
using testing::Not;

constexpr std::string_view source = R"(
struct Record { int values[75]; short last; };
__global__ void records(Record* out, const Record* in, int n) {
  Record own[2] = {};
  own[n & 1] = in[threadIdx.x];
  own[threadIdx.x & 1].values[n] += 5;
  out[threadIdx.x] = own[threadIdx.x >> 1 & 1];
}
)";

class LocalArrays : public DeviceTest {};
LANEWISE_ON_CPU_AND_GPU(LocalArrays);

TEST_P(LocalArrays, AreClearedAndCopiedWhole) {
  constexpr int words = 76, n = 71;
  std::vector<int> in(4 * words), want(in.size());
  std::iota(in.begin(), in.end(), 1);
  std::copy(in.begin() + 2 * words, in.end(), want.begin() + 2 * words);
  want[n] += 5;
  want[3 * words + n] += 5;
  const auto out = device().upload(std::vector(in.size(), -1));
  compile(source).kernel("records").launch({.block = 4}, out.as<std::byte>(),
                                           device().upload(in).as<std::byte>(), n);
  std::vector<int> got = out.download();
  for (int record = 1; record <= 4; ++record) got[record * words - 1] &= 0xffff;  // the padding
  EXPECT_EQ(got, want);
}

TEST(LocalArraysOnAnAbsentGpu, TakeNoBytewiseCode) {
  const Kernel kernel = Device::absent_cuda(90).compile(source).kernel("records");
  const Launch launch = kernel.prepare({.block = 4}, std::vector<Argument>{nullptr, nullptr, 1});
  EXPECT_THAT(launch.listing().assembly, Not(ContainsRegex("\t(ld|st)[a-z.]*\\.[bu]8")));
}

}  // namespace
}  // namespace lanewise::test
