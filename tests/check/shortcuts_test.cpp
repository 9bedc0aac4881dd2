// Checking on several cores, and not checking a launch that repeats, must change no verdict.

#include <random>

#include "check/check_test.h"

namespace lanewise {
namespace {

class CheckedShortcuts : public test::CheckTest {};

constexpr int threads = 1 << 14;

// Each thread adds one element to another, and a table says which.
constexpr std::string_view follow_table = R"(
  __global__ void k(int* data, const int* from, const int* to) {
    const int i = blockIdx.x * blockDim.x + threadIdx.x;
    data[to[i]] += data[from[i]] + 1;
  })";

TEST_F(CheckedShortcuts, AgreeWithAModelOfRandomTables) {
  std::mt19937 random(1);
  const auto below = [&](int bound) { return static_cast<int>(random() % bound); };
  const Kernel shared_kernel = checked(follow_table);
  const Buffer<int> from_table = counting(threads);
  const Buffer<int> to_table = counting(threads);
  const Buffer<int> data = Device::cpu().zeros<int>(2 * threads);
  for (int round = 0; round < 24; ++round) {
    std::vector<int> from(threads), to(threads);
    std::iota(to.begin(), to.end(), 0);
    std::ranges::shuffle(to, random);
    std::ranges::generate(from, [&] { return threads + below(threads); });
    // A new kernel has not yet failed on several cores.
    const Kernel kernel =
        round % 2 ? shared_kernel : checked(std::string(round, ' ') + std::string(follow_table));
    const auto run = [&](int launches) {
      from_table.write(from);
      to_table.write(to);
      data.write(std::vector<int>(2 * threads));
      for (int i = 0; i < launches; ++i)
        kernel.launch({threads / 128, 128}, data, from_table, to_table);
      return report();
    };
    constexpr int launches = 10;
    ASSERT_THAT(run(launches), is_clean());
    std::vector<int> expected(2 * threads);
    std::fill_n(expected.begin(), threads, launches);
    ASSERT_EQ(data.download(), expected);

    const int one = below(threads);
    const int other = (one + 1 + below(threads - 1)) % threads;
    const int change = below(3);
    if (change == 0) from[one] = to[other];
    if (change == 1) to[one] = to[other];
    if (change == 2) from[one] = 2 * threads;
    ASSERT_THAT(run(1), says(change == 2 ? "out-of-bounds read" : "data race on global")) << round;
    if (change == 2) continue;
    std::ranges::fill(expected, 0);
    for (int i = 0; i < threads; ++i) expected[to[i]] += expected[from[i]] + 1;
    ASSERT_EQ(data.download(), expected) << round;
  }
}

TEST_F(CheckedShortcuts, DataThatDecidesAnAccessIsFollowed) {
  const auto late_report = [](const std::string& statements) {
    const Kernel kernel = checked(
        "__global__ void k(int* out, const int* in) { const int t = threadIdx.x; out += blockIdx.x "
        "* 128;" +
        statements + "}");
    const Buffer<int> out = Device::cpu().zeros<int>(threads);
    const Buffer<int> in = Device::cpu().zeros<int>(128);
    for (int i = 0; i < 40; ++i) kernel.launch({threads / 128, 128}, out, in);
    EXPECT_THAT(report(), is_clean()) << statements;
    in.write(std::vector<int>(128, 1));
    kernel.launch({threads / 128, 128}, out, in);
    return report();
  };
  for (const char* statements : {
           "if (in[t]) out[t + 1] = 1;",
           "int j = t; if (in[t]) j = t + 1; out[j] = 1;",
           "int j = t; for (int i = 0; i < in[t]; ++i) ++j; out[j] = 1;",
           "int local[8] = {}; local[t % 8] = in[t]; out[t + local[t & 7]] = 1;",
           "out[t + __shfl_xor_sync(~0u, in[t], 1)] = 1;",
           "out[t + __syncthreads_or(in[t])] = 1;",
           "int2 two; memcpy(&two, in + t % 64, 8); out[t + two.y] = 1;",
           "__shared__ int s[128]; s[t] = in[t]; __syncthreads(); out[t + s[127 - t]] = 1;",
       }) {
    EXPECT_THAT(late_report(statements), says("out-of-bounds write")) << statements;
  }
  EXPECT_THAT(late_report("out[t / 2] = in[t] * t;"), says("data race"));
  EXPECT_THAT(
      late_report(
          "__shared__ int s[128]; s[t] = t; if (!in[0]) __syncthreads(); out[t] = s[127 - t];"),
      says("data race"));
}

TEST_F(CheckedShortcuts, AnUnsetLocalCountsOnlyWhereItIsUsed) {
  const auto run = [](const std::string& statements) {
    return check(
        "struct P { int x, y; }; __global__ void k(int* a, int* b) { const int t = threadIdx.x;" +
        statements + "}");
  };
  for (const char* statements : {
           "int v; if (t % 32 == 0) v = a[t]; b[t] = __shfl_sync(~0u, v, 0);",
           "int v; if (a[t] < 9) v = t; v *= 2; if (a[t] < 9) b[t] = v;",
           "P p; p.x = t; ((P*)b)[t] = p;",
           R"(int r[4]; for (int i = 0; i < a[2]; ++i) r[i] = i;
              for (int i = 0; i < 4; ++i) r[i] *= 3; b[t] = r[1];)",
           "int v; for (int i = 0; i < 4; ++i) ((char*)&v)[i] = t; b[t] = v + 1;",
           "int v; ((short*)&v)[0] = t; ((short*)&v)[1] = t; b[t] = v + 1;",
       }) {
    EXPECT_THAT(run(statements), is_clean()) << statements;
  }
  for (const char* statements : {
           "int v; if (t) v = 1; b[t] = v;",
           "int v; if (t) v = 1; if (v > 0) b[t] = 1;",
           "P p; p.x = t; p.y += 1; b[t] = p.y;",
           "int r[64]; r[a[3]] = 1; b[t] = r[a[4]];",
           "for (int i = 0; i < 2; ++i) { int v; if (i == 0) v = 1; b[t] += v; }",
       }) {
    EXPECT_THAT(run(statements), says("uninitialised local variable")) << statements;
  }
}

}  // namespace
}  // namespace lanewise
