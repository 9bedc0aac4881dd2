// Memory must stay flat, here and in the compiler, however long a program runs.

#include <fmt/format.h>

#include "cache/cache_test.h"
#include "support/processes.h"
#include "support/seeds.h"

namespace lanewise::test {
namespace {

// Without the pages of files, which come and go with the machine's load.
std::int64_t resident_kib(pid_t process) {
  std::int64_t mapped = 0, resident = 0, of_files = 0;
  std::ifstream(fmt::format("/proc/{}/statm", process)) >> mapped >> resident >> of_files;
  return (resident - of_files) * getpagesize() / 1024;
}

std::ptrdiff_t mappings() {
  std::ifstream maps("/proc/self/maps");
  return std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
}

class Endurance : public CachedDeviceTest {};
LANEWISE_ON_CPU_AND_GPU(Endurance);

TEST_P(Endurance, AMillionLaunches) {
  const Kernel count = kernel("__global__ void k(int* p, int* q) { *q = ++*p; }");
  const Buffer<int> total = device().zeros<int>(1);
  const Stream stream = device().create_stream();
  // It never waits, and drops each launch's buffer while the launch may be in flight.
  const auto launch = [&](int times) {
    for (int i = 0; i < times / 100; ++i) {
      const Buffer<int> other = device().empty<int>(1 + i % 1000);
      for (int j = 0; j < 100; ++j) count.launch(stream, {}, total, other);
    }
  };
  launch(200'000);
  const std::int64_t before = resident_kib(getpid());
  launch(1'000'000);
  const std::int64_t after = resident_kib(getpid());
  fmt::print("resident: {} KiB, then {}\n", before, after);
  EXPECT_LT(after - before, 4096);  // a full queue takes about half of that
  EXPECT_EQ(total.download()[0], 1'200'000);
}

TEST_P(Endurance, ManyDistinctCompiles) {
  restart({.max_disk_bytes = 1 << 20, .max_memory_bytes = 256 << 10});
  const auto compile_range = [&](std::uint64_t first, std::uint64_t last) {
    for (std::uint64_t i = first; i <= last; ++i) {
      const std::string source =
          fmt::format("#define N{0} {0}\n__global__ void k{0}(int* p) {{ *p = N{0}; }}", i);
      ASSERT_EQ(result_of(compile(source), fmt::format("k{}", i)), i);
      if (i % 10 == 0) EXPECT_THROW(compile(source + " mistake"), CompileError);
    }
  };
  const auto [first, last] = fuzz_seeds("1-100");
  compile_range(last + 1, last + 100);
  const std::vector<pid_t> compilers = own_compilers();
  const auto measure = [&] {
    std::int64_t theirs = 0;
    for (const pid_t compiler : compilers) theirs += resident_kib(compiler);
    return std::array<std::int64_t, 4>{resident_kib(getpid()), theirs, mappings(),
                                       open_descriptors()};
  };
  const auto before = measure();
  compile_range(first, last);
  const auto after = measure();
  fmt::print("resident: {} KiB, then {}; the compiler's: {} KiB, then {}\n", before[0], after[0],
             before[1], after[1]);
  EXPECT_EQ(own_compilers(), compilers);
  EXPECT_LT(after[0] - before[0], 2048);
  EXPECT_LT(after[1] - before[1], 4096);
  EXPECT_LT(after[2] - before[2], 20);
  EXPECT_EQ(after[3], before[3]);
}

}  // namespace
}  // namespace lanewise::test
