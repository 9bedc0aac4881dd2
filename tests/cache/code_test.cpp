// The cache with real kernels: metadata, levels, lifetimes and profiles.

#include <numeric>
#include <set>
#include <thread>

#include "cache/cache_test.h"

namespace lanewise::test {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

class CachedCode : public CachedDeviceTest {};
LANEWISE_ON_CPU_AND_GPU(CachedCode);

constexpr std::string_view two_kernels = R"(
__global__ void k(int* out) { *out += 7; }
template <int n> __global__ void add(int* out) { out[threadIdx.x] += n; })";

constexpr std::string_view row_sums = R"(
__global__ void k(const float* x, float* y, int n) {
  __shared__ float tile[64];
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float own[4], sum = 0;
  for (int j = 0; j < 4; ++j) own[j] = x[i] * j + 0.1f;
  for (int j = 0; j < 24; ++j) sum += own[j % 4] * x[j];
  for (int j = 0; j < n; ++j) sum += x[(i + j) % 128] / (x[0] + 3);
  tile[threadIdx.x] = sum;
  __syncthreads();
  y[i] = tile[63 - threadIdx.x] + __shfl_xor_sync(~0u, sum, 1);
})";

TEST_P(CachedCode, MetadataIsTrue) {
  const auto before = std::chrono::system_clock::now();
  const CacheKey key = kernel(row_sums).compile(64).cache_key;
  restart();
  EXPECT_EQ(kernel(row_sums).compile(64).cache_key, key);
  const auto [name, metadata, usage, path, bytes] = open().describe(key).value();
  EXPECT_THAT(metadata.kernels, ElementsAre("k"));
  EXPECT_EQ(metadata.format, on_gpu() ? CacheFormat::cubin : CacheFormat::cpu_object);
  EXPECT_THAT(metadata.target,
              testing::StartsWith(on_gpu() ? device().properties().architecture : "x86-64"));
  EXPECT_EQ(metadata.optimization, OptimizationLevel::o3);
  EXPECT_GT(metadata.compile_ms, 0);
  EXPECT_LT(before, metadata.compiled_at);
  EXPECT_LT(metadata.compiled_at, usage.last_used);
  EXPECT_EQ(usage.use_count, 2);
  ASSERT_EQ(metadata.gpu.has_value(), on_gpu());
  if (!on_gpu()) return;
  EXPECT_GT(metadata.gpu->registers, 0);
  EXPECT_EQ(metadata.gpu->shared_bytes, 256);
  EXPECT_EQ(metadata.gpu->spill_bytes, 0);
}

TEST_P(CachedCode, ACubinsSpillsAndSharedMemoryAreReported) {
  const Device gpu = on_gpu() ? device() : Device::absent_cuda(90);
  gpu.set_cache(open());
  const Program program = gpu.compile(R"(
    __global__ void k(volatile float* x) {
      __shared__ volatile float tile[64];
      float held[64];
      #pragma unroll
      for (int i = 0; i < 64; ++i) held[i] = x[i];
      #pragma unroll
      for (int i = 0; i < 64; ++i) tile[i] = held[i];
    })",
                                      {.flags = {"--maxrregcount=32"}});
  const auto resources = open().describe(program.kernel("k").compile(32).cache_key)->metadata.gpu;
  gpu.set_cache(KernelCache::default_cache());
  if (!resources) GTEST_SKIP() << "no nvJitLink";
  EXPECT_EQ(resources->registers, 32);
  EXPECT_EQ(resources->shared_bytes, 256);
  EXPECT_GT(resources->local_bytes, 0);
  EXPECT_NE(resources->spill_bytes, 0);
}

TEST_P(CachedCode, EachLevelChangesTheCodeAndNoResult) {
  std::vector<float> host(128);
  std::iota(host.begin(), host.end(), 0.3F);
  const Buffer<float> x = device().upload(host);
  std::set<std::string> codes;
  std::set<std::vector<float>> results;
  for (const std::string level : {"O0", "O1", "O2", "O3", "Os"}) {
    const Buffer<float> y = device().zeros<float>(128);
    const Launch launch =
        compile(row_sums, {.flags = {"-" + level}}).kernel("k").prepare({2, 64}, x, y, 9);
    launch.run();
    results.insert(y.download());
    const auto entry = device().cache().try_get(launch.code().cache_key);
    EXPECT_EQ(to_string(entry->metadata.optimization.value()), level);
    codes.insert(entry->bytes);
  }
  EXPECT_EQ(results.size(), 1);
  // A GPU's assembler optimises again, and may bring levels together.
  EXPECT_GE(codes.size(), on_gpu() ? 2 : 5);
}

TEST_P(CachedCode, ManyThreadsCompileAKernelOnce) {
  const auto use = [] { EXPECT_EQ(result_of(compile(two_kernels)), 7); };
  const std::uint64_t alone = compiles_in(use);
  for (const KernelCache& cache : {open({.folder = root / "other"}), KernelCache()}) {
    device().set_cache(cache);
    const auto together = [&] {
      std::array<std::jthread, 8> threads;
      for (std::jthread& thread : threads) thread = std::jthread(use);
    };
    EXPECT_EQ(compiles_in(together), alone);
  }
}

TEST_P(CachedCode, LaunchesOutliveEvictionAndTheCacheItself) {
  const Program program = compile(R"(
    __global__ void k(volatile int* flag, int* out) { while (*flag == 0) {} *out += 7; })");
  const Buffer<int> flag = device().pinned<int>(1), out = device().zeros<int>(1);
  auto* host_flag = static_cast<int*>(flag.address());
  *host_flag = 0;
  const Launch launch = program.kernel("k").prepare({}, flag, out);
  launch.run();
  EXPECT_EQ(device().cache().clear(), 2);
  restart();
  std::atomic_ref(*host_flag).store(1);
  launch.run();
  EXPECT_THAT(out.download(), ElementsAre(14));
}

// Uses a plain kernel, a template in two shapes, and a graph whose launches fuse.
void run_workload(const Device& device, const fs::path& file, bool launches = true) {
  const Program program = device.compile_file(file);
  const Buffer<int> out = device.zeros<int>(64);
  program.kernel("k").prepare({}, out);
  const Kernel add = program.kernel("add<1 + 2>");
  add.prepare({.block = 32}, out);
  Graph graph(device);
  graph.launch(add, {.block = 64}, out);
  graph.launch(add, {.block = 64}, out);
  const Executable step = graph.compile();
  if (!launches) return;
  step.run();
  EXPECT_EQ(out.download()[63], 6);
}

TEST_P(CachedCode, AProfileWarmsAnEmptyCacheAndPinsIt) {
  write("app/k.cu", std::string(two_kernels) + "// Latin-1: \xe9\r\n");
  device().cache().start_recording();
  run_workload(device(), root / "app/k.cu");
  device().cache().stop_recording().save(root / "profile.json");
  const Profile profile = Profile::load(root / "profile.json");
  EXPECT_THAT(profile.kernels(), UnorderedElementsAre("k", "add<3>", testing::HasSubstr("add")));

  const KernelCache cache = open({.folder = root / "warm", .max_memory_bytes = 1000});
  std::vector<std::size_t> remaining;
  cache.warm(profile, device(), [&](std::size_t done, std::size_t total, std::string_view) {
    remaining.push_back(total - done);
  });
  EXPECT_THAT(remaining, ElementsAre(4, 3, 2, 1, 0));
  EXPECT_GT(cache.statistics().memory_limit_bytes, cache.statistics().memory_bytes);

  const std::size_t pinned = cache.count();
  for (int number = 0; number < 20; ++number) {
    cache.add_or_update(KernelCache::make_key({std::to_string(number)}), {std::string(400, 'x')});
  }
  EXPECT_EQ(cache.clean_up({.unused_for = std::chrono::seconds(0)}), 20);
  EXPECT_EQ(cache.count(), pinned);

  device().set_cache(cache);
  EXPECT_EQ(compiles_in([&] { run_workload(device(), root / "app/k.cu"); }), 0);
  EXPECT_EQ(cache.statistics().disk.hits, 0) << "it was all in memory";
  restart({.folder = root / "warm"});
  EXPECT_EQ(compiles_in([&] { run_workload(device(), root / "app/k.cu"); }), 0);
}

TEST_P(CachedCode, WarmingReadsEditedSourcesAndFinishesDespiteAnError) {
  write("good.cu", "__global__ void k(int* out) { *out = 1; }");
  write("bad.cu", "__global__ void k(int* out) { *out = 2; }");
  device().cache().start_recording();
  for (const char* name : {"bad.cu", "good.cu"}) result_of(device().compile_file(root / name));
  const Profile profile = device().cache().stop_recording();
  write("good.cu", "__global__ void k(int* out) { *out = 3; }");
  write("bad.cu", "nonsense");
  EXPECT_THAT([&] { device().cache().warm(profile, device()); }, throws<CompileError>("bad.cu:1"));
  EXPECT_EQ(compiles_in([&] { EXPECT_EQ(result_of(device().compile_file(root / "good.cu")), 3); }),
            0);
}

TEST_P(CachedCode, AnAbsentGpuFillsTheCacheForARealOne) {
  write("k.cu", two_kernels);
  const Device absent =
      Device::absent_cuda(on_gpu() ? device().properties().compute_capability : 90);
  absent.set_cache(open());
  run_workload(absent, root / "k.cu", /*launches=*/false);
  EXPECT_THAT([&] { run_workload(absent, root / "k.cu"); }, throws<UsageError>("absent"));
  absent.set_cache(KernelCache::default_cache());
  if (!on_gpu()) return;
  // Only PTX, where nvJitLink is missing, is left to finish.
  const auto format = [](const CacheRecord& record) { return record.metadata.format; };
  const auto unfinished = std::ranges::count(open().list(), CacheFormat::ptx, format);
  EXPECT_EQ(compiles_in([&] { run_workload(device(), root / "k.cu"); }), unfinished);
}

}  // namespace
}  // namespace lanewise::test
