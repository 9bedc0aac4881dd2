// Accesses under a mask keep their order and their width.

#include <fmt/format.h>

#include <random>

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

// With one tile to a block, or some fields of a struct, the masks are constants.
TEST_P(MaskedMemory, AConstantMaskStoresItsLanesAndNoOthers) {
  std::mt19937 random(11);
  for (int round = 0; round < 8; ++round) {
    const int first = int(random() % 16), end = first + 1 + int(random() % 16);
    const unsigned fields = 1 + random() % 15, half = random();
    const unsigned holes = round % 2 == 0 ? 0 : half & random();
    const Program program = compile(fmt::format(R"(
        template <class T> __global__ void put(T* row, T* structs) {{
          const int t = threadIdx.x;
          if (t >= {} && t < {} && !({}u >> t & 1)) row[t] = t;
          for (int field = 0; field < 4; ++field)
            if ({} >> field & 1) structs[4 * t + field] = t + field;
        }})",
                                                first, end, holes, fields));
    const auto check = [&]<class T>(const char* name, T) {
      std::vector<T> row(32, -1), structs(128, -1);
      const Buffer<T> in_row = device().upload(row), in_structs = device().upload(structs);
      program.kernel(name).launch({.block = 32}, in_row, in_structs);
      for (int t = first; t < end; ++t) row[t] = (holes >> t & 1) != 0 ? -1 : t;
      for (int i = 0; i < 128; ++i) structs[i] = (fields >> i % 4 & 1) != 0 ? i / 4 + i % 4 : -1;
      EXPECT_EQ(in_row.download(), row) << name << " in round " << round;
      EXPECT_EQ(in_structs.download(), structs) << name << " in round " << round;
    };
    check("put<int>", int{});
    check("put<double>", double{});
  }
}

TEST_P(MaskedMemory, TheIndexOfAnIdleFirstLaneMayWrap) {
  const Kernel back = kernel(R"(
      __global__ void k(int* out, const int* in, unsigned by) {
        const unsigned i = threadIdx.x - by;
        if (i < 40) out[i] = in[i] + in[i + 1];
      })");
  std::vector<int> in(64), expected(64);
  for (int i = 0; i < 64; ++i) {
    in[i] = i;
    expected[i] = i < 40 ? 2 * i + 1 : 0;
  }
  for (const unsigned by : {1U, 5U, 19U}) {
    const Buffer<int> out = device().zeros<int>(64);
    back.launch({.block = 64}, out, device().upload(in), by);
    EXPECT_EQ(out.download(), expected) << by;
  }
}

}  // namespace
}  // namespace lanewise::test
