// Lanes that pass values through memory with nothing to order them, as a GPU lets them.

#include <fmt/format.h>

#include <numeric>
#include <random>

#include "support/device_test.h"

namespace lanewise {
namespace {

class Lockstep : public test::DeviceTest {
 protected:
  // Runs the code on x = 1, 2, 3, ... under each plan, and in a graph after another launch.
  static void expect(std::string_view body, Dim3 block, const std::vector<int>& start_of_x) {
    const Program program = compile(fmt::format(R"(
        __global__ void count(int* x) {{ x[threadIdx.x] = threadIdx.x + 1; }}
        __global__ void k(int* x, int one) {{
          const int t = threadIdx.y * blockDim.x + threadIdx.x;
          __shared__ int s[256];
          {}
        }})",
                                                body));
    const Buffer<int> x = device().zeros<int>(256);
    const auto result = [&] { return x.slice(0, start_of_x.size()).download(); };
    for (const char* plan : {"", "lanes=1", "lanes=8", "lanes=64", "vector_bits=128",
                             "optimization=O0", "coarsening=4"}) {
      program.kernel("count").launch({.block = 256}, x);
      program.kernel("k").with(plan).launch({.block = block}, x, 1);
      EXPECT_EQ(result(), start_of_x) << plan;
    }
    Graph graph(device());
    graph.launch(program.kernel("count"), {.block = 256}, x);
    graph.launch(program.kernel("k"), {.block = block}, x, 1);
    graph.compile().run();
    EXPECT_EQ(result(), start_of_x) << "fused";
  }
};
LANEWISE_ON_EVERY_DEVICE(Lockstep);

TEST_P(Lockstep, EndsAReduction) {
  for (const Dim3 block : {Dim3(256), Dim3(16, 16)}) {
    expect(R"(
        s[t] = x[t];
        for (int gap = 128 * one; gap > 0; gap /= 2) {
          if (gap > 16) __syncthreads();
          if (t < gap) s[t] += s[t + gap];
        }
        if (t == 0) x[0] = s[0];)",
           block, {256 * 257 / 2});
  }
}

TEST_P(Lockstep, EndsAReductionInRowsThatStraddleWarps) {
  expect(R"(
      s[t] = x[t];
      __syncthreads();
      for (int gap = 16 * one; gap > 0; gap /= 2) if (t < gap) s[t] += s[t + gap];
      if (t == 0) x[0] = s[0];)",
         {24, 4}, {32 * 33 / 2});
}

TEST_P(Lockstep, PassesValuesBetweenRowsThatStraddleWarps) {
  expect("s[t] = x[t]; if (t < 4) x[t] = s[t + 24 * one];", {24, 4}, {25, 26, 27, 28});
}

TEST_P(Lockstep, RunsFromOneRowIntoTheNext) {
  expect(R"(
      const int n = one + 1, k = one / 2;
      if (t < 24) x[(k + 1) * n + t] = x[k * n + t];)",
         32, {1, 2, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
}

TEST_P(Lockstep, AddsRowsOfARunTimeLength) {
  expect(
      "for (int gap = 4 * one; gap > 0; gap /= 2) if (t < gap * (3 + one)) x[t] += x[t + gap * (3 "
      "+ one)];",
      64, {120, 128, 136, 144});
}

TEST_P(Lockstep, ScansGlobalMemory) {
  std::vector<int> sums(32);
  for (int i = 0; i < 32; ++i) sums[i] = (i + 1) * (i + 2) / 2;
  expect("for (int gap = one; gap < 32; gap *= 2) if (t >= gap && t < 32) x[t] += x[t - gap];", 64,
         sums);
}

TEST_P(Lockstep, ReversesInPlace) {
  std::vector<int> reversed(32);
  std::iota(reversed.rbegin(), reversed.rend(), 1);
  expect("x[t] = x[32 - one - t];", 32, reversed);
}

TEST_P(Lockstep, ShiftsByAConstant) {
  expect("x[t + 1] = x[t];", 32, {1, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10});
}

TEST_P(Lockstep, BroadcastsFromTheLastLane) {
  expect("if (t % 32 == 31) s[t / 32 * one] = x[t]; x[t] = s[t / 32];", 64, std::vector(32, 32));
}

TEST_P(Lockstep, FollowsLoadedIndicesInOneWarp) {
  // Each of three steps doubles how far back an entry points.
  expect("x[t] = max(t - 1, 0); __syncthreads(); for (int i = 0; i < 3 * one; ++i) x[t] = x[x[t]];",
         32, {0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 2, 3});
}

// Some of these steps keep lanes apart in every iteration, and some only in most.
TEST_P(Lockstep, AgreesWithAWarpWhateverThePivot) {
  constexpr std::array tests{"<", ">", "==", "!="};
  std::mt19937 random(5);
  const auto below = [&](int limit) { return int(random() % limit); };
  for (int round = 0; round < 24; ++round) {
    const int test = below(4), edge = below(2), shift = below(2), own = below(2),
              last = 3 + below(2);
    std::vector<int> s(64);
    std::iota(s.begin(), s.end(), 1);
    for (int p = 0; p <= last; ++p) {
      const std::vector<int> before = s;
      for (int t = 0; t < 30; ++t) {
        const int column = t % 6, row = t / 6;
        if (std::array{row<p + edge, row> p + edge, row == p + edge, row != p + edge}[test])
          s[column * 10 + row] += before[column * 10 + p + own * row + shift];
      }
    }
    SCOPED_TRACE(round);
    expect(fmt::format(R"(
        for (int i = t; i < 64; i += 30) s[i] = x[i];
        const int column = threadIdx.x, row = (blockIdx.y * 5 + threadIdx.y) % 5;
        __syncthreads();
        #pragma unroll 1
        for (int p = 0; p <= {}; ++p) {{
          if (row {} p + {}) s[column * 10 + row] += s[column * 10 + p + {} * row + {}];
          __syncthreads();
        }}
        for (int i = t; i < 64; i += 30) x[i] = s[i];)",
                       last, tests[test], edge, own, shift),
           {6, 5}, s);
  }
}

TEST_P(Lockstep, ReachesTheLastThreadThatAGuardOnTheGridLeaves) {
  expect("const int i = blockIdx.x * 48 + t; if (i < 21) x[i + 20] = x[i] + 100;", 48, [] {
    std::vector<int> x(41);
    for (int i = 0; i < 41; ++i) x[i] = i < 20 ? i + 1 : i + 81;
    return x;
  }());
}

// Each warp passes values within its own 256 numbers, so a GPU gives one result.
class LockstepInGrid : public test::DeviceTest {
 protected:
  // Calls `step` with one warp's numbers, for what the code must make of them.
  static void expect(std::string_view body, const std::function<void(std::span<int>)>& step) {
    constexpr int warps = 4;
    constexpr std::size_t each = 256;
    const Kernel k = kernel(fmt::format(R"(
        __global__ void k(int* all, int* shifted, int* const* table, int one) {{
          const int t = blockDim.x == 32 ? threadIdx.x : threadIdx.x % 32;
          const int first = (blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32) * 256;
          int* x = all + first;
          {}
        }})",
                                        body));
    std::vector<int> before(warps * each);
    std::iota(before.begin(), before.end(), 1);
    std::vector<int> after = before;
    for (int warp = 0; warp < warps; ++warp) step(std::span(after).subspan(warp * each, each));
    for (const int block : {32, 64}) {
      for (const char* plan : {"", "lanes=1", "lanes=8", "vector_bits=128"}) {
        const Buffer<int> x = device().upload(before);
        const auto table = device().upload(std::vector{x.data() + 1, x.data()});
        k.with(plan).launch({warps * 32 / block, block}, x, x.slice(1, each), table, 1);
        EXPECT_EQ(x.download(), after) << block << " threads, " << plan;
      }
    }
  }

  static void shift_up(std::span<int> x) { std::shift_right(x.begin(), x.begin() + 33, 1); }
};
LANEWISE_ON_EVERY_DEVICE(LockstepInGrid);

TEST_P(LockstepInGrid, PassesValuesBetweenArgumentsThatOverlap) {
  expect("shifted[first + t] = x[t];", shift_up);
}

TEST_P(LockstepInGrid, PassesValuesBetweenPointersFromMemory) {
  expect("table[0][first + t] = table[1][first + t];", shift_up);
}

TEST_P(LockstepInGrid, WalksIntoTheNextRow) {
  expect(R"(
      const int n = 4 * one;
      #pragma unroll 1
      for (int j = 0; j < n; ++j) x[t * n + j] = x[t * n + j + 1];)",
         [](std::span<int> x) {
           for (int j = 0; j < 4; ++j) {
             for (int t = 0; t < 32; ++t) x[t * 4 + j] = x[t * 4 + j + 1];
           }
         });
}

TEST_P(LockstepInGrid, OverwritesAtAnUnknownDistance) {
  expect("x[t] = -1; x[t + 9 * one] = -2;", [](std::span<int> x) {
    std::ranges::fill(x.first(9), -1);
    std::ranges::fill(x.subspan(9, 32), -2);
  });
}

TEST_P(LockstepInGrid, OverwritesAtAnUnknownStride) {
  expect("x[t * one + one] = -1; x[t * one + one + 1] = -2;", [](std::span<int> x) {
    x[1] = -1;
    std::ranges::fill(x.subspan(2, 32), -2);
  });
}

// So much code gets a barrier before its store instead.
TEST_P(LockstepInGrid, LoadsBeforeItStoresAfterLongWork) {
  expect(R"(
      if (t >= 30 * one) return;
      unsigned mixed = 0;
      #pragma unroll
      for (int i = 0; i < 160; ++i) mixed = (mixed ^ x[t + (i % 8 + 1) * one]) * 31 + i;
      x[t + 8 * one] = mixed;)",
         [](std::span<int> x) {
           const std::vector<int> old(x.begin(), x.end());
           for (int t = 0; t < 30; ++t) {
             unsigned mixed = 0;
             for (int i = 0; i < 160; ++i) mixed = (mixed ^ old[t + i % 8 + 1]) * 31 + i;
             x[t + 8] = int(mixed);
           }
         });
}

TEST_P(LockstepInGrid, ScattersByUnrelatedIndices) {
  expect("x[(t * 5 * one) % 32] = x[(t * 3 * one + 7) % 32];", [](std::span<int> x) {
    const std::vector<int> old(x.begin(), x.end());
    for (int t = 0; t < 32; ++t) x[t * 5 % 32] = old[(t * 3 + 7) % 32];
  });
}

}  // namespace
}  // namespace lanewise
