// Accesses under a mask keep their order and their width.

#include "graph/fusion_test.h"

namespace lanewise::test {
namespace {

class MaskedMemory : public FusionTest {};
LANEWISE_ON_TARGETS(MaskedMemory, at_width(cpu_vector, 128), at_width(cpu_vector, 256),
                    at_width(cpu_vector, 512), gpu);

TEST_P(MaskedMemory, AValueIsTakenBeforeItsPlaceIsCleared) {
  const Program program = compile(R"(
      template <class T> __global__ void take(T* x, const int* flag, T* out) {
        int i = threadIdx.x;
        T v = -1;
        if (flag[i]) { v = x[i]; x[i] = 0; }
        out[i] = v;
      })");
  const auto check = [&]<class T>(const char* name, T) {
    std::vector<T> values(64), expected(64);
    std::vector<int> flags(64);
    for (int i = 0; i < 64; ++i) {
      values[i] = 10 + i;
      flags[i] = i % 3;
      expected[i] = flags[i] ? values[i] : -1;
    }
    const Buffer<T> out = device().zeros<T>(64);
    program.kernel(name).launch({.block = 64}, device().upload(values), device().upload(flags),
                                out);
    EXPECT_EQ(out.download(), expected) << name;
  };
  check("take<signed char>", std::int8_t{});
  check("take<short>", short{});
  check("take<int>", int{});
  check("take<float>", float{});
  check("take<double>", double{});
}

TEST_P(MaskedMemory, AlsoWhereFusionBringsTheStoreNear) {
  load(R"(
      __global__ void pick(int* out, const int* x, const int* flag) { out[I] = flag[I] & 1 ? x[I] : -1; }
      __global__ void clear(int* x, const int* flag) { if (flag[I] & 1) x[I] = 0; })");
  const Buffer<int> x = data(), flag = data();
  launch("pick", each, data(), x, flag);
  launch("clear", each, x, flag);
  EXPECT_EQ(fuse().size(), 1);
}

TEST_P(MaskedMemory, OneThreadsNarrowStoreLeavesItsNeighboursAlone) {
  const Program program = compile(R"(
      template <class T> __global__ void narrow(T* out, const long long* in) {
        if (threadIdx.x == 2) out[threadIdx.x] = in[threadIdx.x] * 5;
      })");
  const auto check = [&]<class T>(const char* name, T) {
    for (const int threads : {8, 16, 32}) {
      std::vector<T> expected(32, 1);
      const Buffer<T> out = device().upload(expected);
      program.kernel(name).launch({.block = threads}, out,
                                  device().upload(std::vector<std::int64_t>(32, 7)));
      expected[2] = 35;
      EXPECT_EQ(out.download(), expected) << name << " " << threads;
    }
  };
  check("narrow<signed char>", std::int8_t{});
  check("narrow<short>", short{});
  check("narrow<int>", int{});
}

}  // namespace
}  // namespace lanewise::test
