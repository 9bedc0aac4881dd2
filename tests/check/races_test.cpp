#include <random>

#include "check/check_test.h"

namespace lanewise {
namespace {

class CheckedRaces : public test::CheckTest {
 protected:
  // The statements start on line 5.
  static std::string run(const std::string& statements,
                         const LaunchConfig& config = {.block = 64}) {
    return check(R"(
      __global__ void k(int* a, int* b) {
        __shared__ int s[64];
        const int t = threadIdx.x;
      )" + statements +
                     "}",
                 config);
  }
};

TEST_F(CheckedRaces, ReportNamesBothSides) {
  EXPECT_EQ(run("s[t] = t;\n b[t] = s[63 - t];"),
            "kernel 'k' has 1 bug\n"
            "source.cu:5: data race on shared memory\n"
            "  read by block (0, 0, 0), thread (31, 0, 0) at source.cu:6\n"
            "  write by block (0, 0, 0), thread (32, 0, 0) at source.cu:5\n"
            "  at offset 128 (element 32) of shared variable 's', which has 256 bytes of shared "
            "memory");
  EXPECT_THAT(run("s[t] = t; __syncthreads(); b[t] = s[63 - t];"), is_clean());
}

TEST_F(CheckedRaces, BarriersOrderOnlyTheirBlock) {
  const std::string update = "__syncthreads(); if (t == 0) b[3] += 1; __syncthreads();";
  EXPECT_THAT(run(update), is_clean());
  EXPECT_THAT(run(update, {.grid = 2, .block = 64}),
              says(":5: data race on global", "block (0, 0, 0)", "block (1, 0, 0)", "offset 12"));
}

TEST_F(CheckedRaces, AWriteRacesWithAnyOfManyEarlierReads) {
  EXPECT_THAT(run("int v = a[0]; __syncthreads(); if (blockIdx.x && t == 63) a[0] = v + 1;",
                  {.grid = 2, .block = 64}),
              says("data race", "read by block (0, 0, 0)"));
  EXPECT_THAT(run("int v = a[0]; __syncwarp(); if (t == 63) a[0] = v + 1;"), says("data race"));
  EXPECT_THAT(run("int v = a[0]; __syncthreads(); if (t == 63) a[0] = v + 1;"), is_clean());
}

TEST_F(CheckedRaces, WarpOperationsOrderOnlyTheirLanes) {
  EXPECT_THAT(run("s[t] = t; b[t] = s[t ^ 1];"), says("data race on shared"));
  EXPECT_THAT(run("s[t] = t; __syncwarp(); b[t] = s[t ^ 1];"), is_clean());
  EXPECT_THAT(run("s[t] = t; __syncwarp(); b[t] = s[t ^ 32];"), says("data race"));
  const std::string halves = "s[t] = t; __syncwarp(0xffffu << (t & 16));";
  EXPECT_THAT(run(halves + "b[t] = s[t ^ 8];"), is_clean());
  EXPECT_THAT(run(halves + "b[t] = s[t ^ 16];"), says("data race"));
  EXPECT_THAT(run(halves + "__syncwarp(0x10001u << t % 16); b[t] = s[t ^ 17];"), is_clean());
}

TEST_F(CheckedRaces, VolatileSharedMemoryServesAWarpInLockstep) {
  const std::string start = "volatile int* v = s; v[t] = t;";
  EXPECT_THAT(run(start + "v[t] += v[t ^ 16]; b[t] = v[t ^ 8];"), is_clean());
  EXPECT_THAT(run(start + "b[t] = v[t ^ 32];"), says("data race on shared"));
}

TEST_F(CheckedRaces, NeighbouringBytesAndEqualValuesDoNotRace) {
  EXPECT_THAT(run("((char*)b)[t] = t; b[100] = 1;"), is_clean());
  EXPECT_THAT(run("((char*)b)[t] = t; if (t == 3) a[0] = b[0];"), says("data race", "'b'"));
  EXPECT_THAT(run("b[100] = t;"), says("write by block (0, 0, 0), thread (0, 0, 0)"));
}

TEST_F(CheckedRaces, AtomicsRaceOnlyWithPlainAccessesOrOutsideTheirScope) {
  const LaunchConfig two{.grid = 2, .block = 64};
  EXPECT_THAT(run("atomicAdd(b, 1); atomicAdd_block(b + 1 + blockIdx.x, 1);", two), is_clean());
  EXPECT_THAT(run("atomicAdd_block(b, 1);", two), says("data race", "block-scoped"));
  EXPECT_THAT(run("if (t == 0) *s = 0; atomicAdd(s, 1);"), says("data race", "atomic update"));
  EXPECT_THAT(run("atomicAdd(b, 1); a[t] = *b;"), says("data race"));
  EXPECT_THAT(run("int old = *b, seen; do old = atomicCAS(b, seen = old, old + 2);"
                  "while (old != seen);",
                  two),
              is_clean());
}

TEST_F(CheckedRaces, FencesWithAtomicsOrderBlocks) {
  const auto last_block_sums = [](const std::string& publish) {
    return run("b[1 + blockIdx.x * 64 + t] = t;" + publish + R"(
                 if (t == 0) s[0] = atomicAdd(b, 1) == gridDim.x - 1;
                 __syncthreads();
                 if (s[0]) a[t] = b[1 + t] + b[65 + t];
                 if (s[0] && t == 0) *b = 0;)",
               {.grid = 3, .block = 64});
  };
  EXPECT_THAT(last_block_sums("__threadfence(); __syncthreads();"), is_clean());
  EXPECT_THAT(last_block_sums("__syncthreads(); if (t == 0) __threadfence();"), is_clean());
  EXPECT_THAT(last_block_sums("__syncthreads();"), says("data race on global"));
  EXPECT_THAT(last_block_sums("__threadfence();"), says("data race on global"));
  EXPECT_THAT(last_block_sums("__syncthreads(); __threadfence_block();"), says("data race"));
}

TEST_F(CheckedRaces, ALockOrdersWhatIsDoneUnderIt) {
  const auto locked = [](const std::string& inside, const std::string& after) {
    return run("while (atomicCAS(b, 0, 1) != 0) {}" + inside + "atomicExch(b, 0);" + after,
               {.grid = 3, .block = 64});
  };
  EXPECT_THAT(locked("b[1] += 1; __threadfence();", ""), is_clean());
  EXPECT_THAT(locked("b[1] += 1;", ""), says("data race"));
  EXPECT_THAT(locked("__threadfence();", "b[1] += 1;"), says("data race"));
}

TEST_F(CheckedRaces, OrderPassesAlongAChainOfFlags) {
  EXPECT_THAT(run(R"(volatile int* flags = b;
                     if (blockIdx.x > 0) while (!flags[blockIdx.x - 1]) {}
                     a[blockIdx.x] = a[0] + 1;
                     __threadfence();
                     flags[blockIdx.x] = 1;)",
                  {.grid = 200}),
              is_clean());
}

TEST_F(CheckedRaces, AGridSyncOrdersAllBlocks) {
  const auto exchange = [](const std::string& sync) {
    return check(R"(#include <cooperative_groups.h>
      __global__ void k(int* a, int* b) {
        const int i = blockIdx.x * 64 + threadIdx.x;
        b[i] = i;)" + sync +
                     "a[i] = b[255 - i]; }",
                 {.grid = 4, .block = 64, .cooperative = true});
  };
  EXPECT_THAT(exchange("cooperative_groups::this_grid().sync();"), is_clean());
  EXPECT_THAT(exchange("__syncthreads();"), says("data race on global"));
}

TEST_F(CheckedRaces, SharedMemoryStartsUninitialisedInEachBlock) {
  EXPECT_THAT(run("if (blockIdx.x == 0 || t != 5) s[t] = t;\n b[blockIdx.x * 64 + t] = s[t];",
                  {.grid = 2, .block = 64}),
              says(":6: read of uninitialised shared memory", "block (1, 0, 0), thread (5, 0, 0)",
                   "offset 20"));
  EXPECT_THAT(run("atomicAdd(s + t, 1);"), says("atomic update of uninitialised"));
}

TEST_F(CheckedRaces, EachBugIsReportedOnce) {
  EXPECT_THAT(run("b[0] += 1;\n b[1] += 1;\n a[t] = s[t];", {.grid = 1, .block = 64}),
              says("has 3 bugs", ":5: data race", ":6: data race", ":7: read of uninit"));
}

// Random accesses between barriers, judged by comparing every pair.
TEST_F(CheckedRaces, AgreesWithExhaustiveSearch) {
  constexpr int blocks = 2, threads = 40, phases = 3, cells = 24;
  const Kernel k = checked(R"(
    __global__ void k(const int* steps, int* memory, int* sums) {
      const int thread = blockIdx.x * 40 + threadIdx.x;
      for (int phase = 0; phase < 3; ++phase) {
        const int step = steps[phase * 80 + thread];
        if (step > 0) memory[step] = phase * 80 + thread + 1;
        if (step < 0) sums[thread] += memory[-step];
        __syncthreads();
      }
    })");
  const Device device = Device::cpu();
  int racy = 0;
  for (unsigned seed = 0; seed < 300; ++seed) {
    std::mt19937 random(seed);
    std::vector<int> steps(phases * blocks * threads);
    for (int i = 0; i < 40; ++i) {
      steps[random() % steps.size()] = (1 + random() % cells) * (i == 0 ? 1 : -1);
    }
    bool has_race = false;
    for (std::size_t i = 0; i < steps.size(); ++i) {
      for (std::size_t j = 0; j < steps.size(); ++j) {
        const bool same_block = i / threads % blocks == j / threads % blocks;
        const bool same_phase = i / threads / blocks == j / threads / blocks;
        has_race |= steps[i] > 0 && steps[j] == -steps[i] && (same_phase || !same_block);
      }
    }
    k.launch({.grid = blocks, .block = threads}, device.upload(steps), device.zeros<int>(cells + 1),
             device.zeros<int>(blocks * threads));
    EXPECT_EQ(!report().empty(), has_race) << "seed " << seed;
    racy += has_race;
  }
  EXPECT_THAT(racy, testing::AllOf(testing::Gt(50), testing::Lt(250)));
}

}  // namespace
}  // namespace lanewise
