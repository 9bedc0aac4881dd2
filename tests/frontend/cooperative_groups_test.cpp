#include <fmt/format.h>

#include "support/device_test.h"

namespace lanewise {
namespace {

using testing::Each;

constexpr std::string_view preamble = R"(
  #include <cooperative_groups.h>
  #include <cooperative_groups/memcpy_async.h>
  #include <cooperative_groups/reduce.h>
  #include <cooperative_groups/scan.h>
  namespace cg = cooperative_groups;
  #define CHECK(...) if (!(__VA_ARGS__)) atomicMax(failed_line, __LINE__)
  #line 1
)";

class Groups : public test::DeviceTest {
 protected:
  static Kernel with_groups(std::string_view source) {
    return kernel(fmt::format("{}{}", preamble, source));
  }

  // Runs the statements in each thread. Returns the last of their lines whose CHECK failed, or 0.
  static int failed_line(std::string_view body, const LaunchConfig& config) {
    const Buffer<int> line = device().zeros<int>(1);
    const Buffer<int> memory = device().zeros<int>(config.grid.volume() * config.block.volume());
    with_groups(fmt::format("__global__ void k(int* failed_line, int* memory) {{"
                            "auto block = cg::this_thread_block(); int t = block.thread_rank();"
                            "{}}}",
                            body))
        .launch(config, line, memory);
    return line.download()[0];
  }
};
LANEWISE_ON_EVERY_DEVICE(Groups);

class LargeTiles : public Groups {};
LANEWISE_ON_CPU_AND_GPU(LargeTiles);

class ResidentBlocks : public Groups {};
LANEWISE_ON_TARGETS(ResidentBlocks, test::cpu_automatic, test::cpu_fibers);

TEST_P(Groups, EachPartOfAPartitionMayTakeItsOwnBranch) {
  constexpr auto body = R"(
    const int x = t + memory[t];
    auto part = cg::binary_partition(cg::tiled_partition<32>(block), x % 3 == 0);
    if (x % 3 == 0) {
      CHECK(cg::reduce(part, x, cg::plus<int>()) == 165 && part.shfl(x, 2) == 6);
    } else {
      CHECK(cg::reduce(part, -x, cg::plus<int>()) == -331 && part.shfl(2 * x, 3) == 10);
    })";
  EXPECT_EQ(failed_line(body, {.block = 32}), 0);
}

TEST_P(Groups, TilesExchangeValuesOfAnyType) {
  constexpr auto body = R"(
    cg::thread_block_tile<8> tile = cg::tiled_partition<8>(cg::tiled_partition<32>(block));
    int r = t % 8, first = t - r, same = 0;
    CHECK(tile.meta_group_rank() == t % 32 / 8 && tile.meta_group_size() == 4);
    struct Odd { double d; char c[3]; } odd = tile.shfl(Odd{t + 0.5, {1, 2, char(t)}}, 5);
    CHECK(odd.d == first + 5.5 && odd.c[2] == first + 5);
    CHECK(tile.shfl_up(char(t), 3) == (r < 3 ? t : t - 3));
    CHECK(tile.match_any(t / 2) == 3u << (r & 6));
    CHECK(tile.match_all(first, same) == 255 && same);
    CHECK(tile.all(t != 9) == (first != 8));
    CHECK(cg::reduce(tile, 1.0 * r, cg::plus<double>()) == 28);
    CHECK(cg::invoke_one_broadcast(tile, [](int x) { return x * 2; }, t) == first * 2);
    CHECK(cg::this_thread().size() == 1);
  )";
  EXPECT_EQ(failed_line(body, {.grid = 2, .block = {4, 8, 2}}), 0);
}

TEST_P(Groups, PartitionsRankTheirMembers) {
  constexpr auto body = R"(
    auto warp = cg::tiled_partition<32>(block);
    int lane = t % 32, r = lane / 3, label = lane % 3, size = label == 2 ? 10 : 11;
    cg::coalesced_group third = cg::labeled_partition(warp, 100 - label);
    CHECK(third.thread_rank() == r && third.size() == size);
    CHECK(third.meta_group_rank() == label && third.meta_group_size() == 3);
    CHECK(third.shfl(lane, 4) == 12 + label);
    CHECK(third.shfl_down(lane, 2) == (r + 2 < size ? lane + 6 : lane));
    CHECK(third.ballot(r % 2) == 0x2aa);
    CHECK(cg::exclusive_scan(third, r) == r * (r - 1) / 2);
    CHECK(cg::reduce(third, lane, cg::greater<int>()) == 3 * (size - 1) + label);
    auto four = cg::tiled_partition(third, 4);
    CHECK(four.thread_rank() == r % 4 && four.size() == (r < 8 ? 4 : size - 8));
    auto side = cg::binary_partition(third, r < 2);
    CHECK(side.size() == (r < 2 ? 2 : size - 2) && side.meta_group_rank() == (r < 2));
    CHECK(cg::binary_partition(warp, true).meta_group_size() == 1);
    cg::thread_group sixteen = cg::tiled_partition(block, 16);
    memory[t] = t;
    sixteen.sync();
    CHECK(memory[t ^ 15] == (t ^ 15) && sixteen.thread_rank() == t % 16);
  )";
  EXPECT_EQ(failed_line(body, {.block = 64}), 0);
}

TEST_P(Groups, CoalescedThreadsShareOneAtomic) {
  const Buffer<int> count = device().zeros<int>(1);
  const Buffer<int> taken = device().zeros<int>(100);
  with_groups(R"(
    __global__ void k(int* count, int* taken) {
      if (threadIdx.x % 3 != 0) return;
      auto active = cg::coalesced_threads();
      int first = 0;
      if (active.thread_rank() == 0) first = atomicAdd(count, active.size());
      atomicAdd(&taken[active.shfl(first, 0) + active.thread_rank()], 1);
    })")
      .launch({.grid = 4, .block = 75}, count, taken);
  EXPECT_THAT(taken.download(), Each(1));
}

TEST_P(Groups, CopiesTakeAnyAlignmentAndLength) {
  constexpr auto body = R"(
    __shared__ __align__(16) char bytes[256];
    memory[t] = 0x03020100 + 0x04040404u * t;
    const char* from = reinterpret_cast<const char*>(memory);
    for (int offset = 0; offset < 6; ++offset) {
      bytes[t] = bytes[64 + t] = -1;
      block.sync();
      cg::memcpy_async(block, bytes, from + offset, 103);
      cg::wait(block);
      CHECK(bytes[t] == t + offset && bytes[64 + t] == (t < 39 ? 64 + t + offset : -1));
      block.sync();
    }
    cg::memcpy_async(block, reinterpret_cast<int*>(bytes), 3, memory, 50);
    cg::wait_prior<0>(block);
    CHECK(bytes[11] == 11 && bytes[12] == 17);
  )";
  EXPECT_EQ(failed_line(body, {.block = 64}), 0);
}

TEST_P(LargeTiles, SpanSeveralWarps) {
  constexpr auto body = R"(
    auto tile = cg::tiled_partition<128>(block);
    int r = t % 128, first = t - r;
    for (int round = 0; round <= tile.meta_group_rank(); ++round) {
      CHECK(cg::reduce(tile, t + round, cg::plus<int>()) == 128 * (first + round) + 127 * 64);
      CHECK(cg::inclusive_scan(tile, 1LL << 32) == (r + 1LL) << 32);
      CHECK(cg::exclusive_scan(tile, r) == r * (r - 1) / 2);
      CHECK(cg::tiled_partition<128>(tile).shfl(t, 70) == first + 70);
      CHECK(tile.any(t == 100) == (first == 0));
    }
  )";
  EXPECT_EQ(failed_line(body, {.grid = 3, .block = 128}), 0);
  EXPECT_EQ(failed_line(body, {.grid = 3, .block = 384}), 0);
}

constexpr auto rotate_through_grid = R"(
  __shared__ int own[48];
  cg::grid_group grid = cg::this_grid();
  CHECK(grid.is_valid() && __isShared(own + memory[0] % 1));
  int i = grid.thread_rank(), n = grid.size(), value = i, history[4];
  own[t] = i;
  for (int round = 0; round < 4; ++round) {
    memory[i] = history[round] = value;
    cg::sync(grid);
    value = memory[(i + n / 2 + 1) % n];
    static_cast<const cg::thread_group&>(grid).sync();
  }
  CHECK(value == (i + 4) % n && history[value % 2 * 2] == (i + value % 2 * 2) % n);
  CHECK(own[47 - t] == i - t + 47 - t);
)";

TEST_P(Groups, RegistersAndSharedMemoryOutliveAGridSync) {
  EXPECT_EQ(failed_line(rotate_through_grid, {{5, 4, 3}, {16, 3}, 0, /*cooperative=*/true}), 0);
}

TEST_P(Groups, AGridSyncNeedsACooperativeLaunch) {
  EXPECT_EQ(failed_line("CHECK(!cg::this_grid().is_valid());", {.grid = 2}), 0);
  test::expect_device_fault([] { failed_line("cg::this_grid().sync();", {.grid = 2}); },
                            "the launch is cooperative");
}

TEST_P(Groups, AGridTooLargeToBeResidentIsRefused) {
  EXPECT_THAT([] { failed_line("cg::this_grid().sync();", {100'000, 1, 0, /*cooperative=*/true}); },
              test::throws<UsageError>("cooperative grid of 100000 blocks"));
}

TEST_P(ResidentBlocks, MayFarOutnumberTheThreads) {
  EXPECT_EQ(failed_line(rotate_through_grid, {3000, 48, 0, /*cooperative=*/true}), 0);
}

TEST_P(ResidentBlocks, MayWaitForEachOtherWithAtomics) {
  constexpr auto one_thread_spins = R"(
    if (t == 0) atomicAdd(memory, 1);
    while (atomicAdd(memory, 0) < gridDim.x) {}
    CHECK(memory[0] == gridDim.x);
  )";
  constexpr auto the_block_spins = R"(
    __shared__ int arrived;
    if (t == 0) atomicAdd(memory, 1);
    do {
      block.sync();
      if (t == 0) arrived = *static_cast<volatile int*>(memory);
      block.sync();
    } while (arrived < gridDim.x);
    CHECK(memory[0] == gridDim.x);
  )";
  for (const auto* body : {one_thread_spins, the_block_spins}) {
    EXPECT_EQ(failed_line(body, {300, 32, 0, /*cooperative=*/true}), 0);
  }
}

TEST_P(ResidentBlocks, ThatSkipAGridSyncOrFaultAreReported) {
  const LaunchConfig config{.grid = 40, .block = 32, .cooperative = true};
  EXPECT_THAT([&] { failed_line("if (blockIdx.x > 2) cg::this_grid().sync();", config); },
              test::throws<DeviceError>("3 of 40 blocks ended"));
  EXPECT_THAT(
      [&] { failed_line("cg::this_grid().sync(); if (blockIdx.x == 30) __trap();", config); },
      test::throws<DeviceError>("kernel 'k' failed", "trap"));
}

}  // namespace
}  // namespace lanewise
