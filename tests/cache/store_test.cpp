// The cache by key, with no compiler.

#include <sys/stat.h>

#include <iterator>
#include <random>
#include <thread>

#include "cache/cache_test.h"

namespace lanewise::test {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

class CacheStore : public testing::Test, protected CacheFolder {};

CacheKey key(int number) { return KernelCache::make_key({std::to_string(number)}); }

CacheEntry entry(std::size_t bytes, char letter = 'x') { return {std::string(bytes, letter)}; }

std::vector<CacheKey> keys_of(const KernelCache& cache) {
  std::vector<CacheKey> keys;
  for (const CacheRecord& record : cache.list()) keys.push_back(record.key);
  return keys;
}

std::uint64_t bytes_of(const KernelCache& cache) {
  std::uint64_t bytes = 0;
  for (const CacheRecord& record : cache.list()) bytes += fs::file_size(record.path);
  return bytes;
}

TEST_F(CacheStore, KeysTellWhereEachPartEnds) {
  EXPECT_EQ(KernelCache::make_key({"ab", "c"}), KernelCache::make_key({"ab", "c"}));
  EXPECT_NE(KernelCache::make_key({"ab", "c"}), KernelCache::make_key({"a", "bc"}));
  EXPECT_NE(KernelCache::make_key({"a"}), KernelCache::make_key({"a", ""}));
  EXPECT_EQ((CacheKey{1, 0xab}).to_string(), "000000000000000100000000000000ab");
}

TEST_F(CacheStore, AddsUpdatesAndRemoves) {
  for (const KernelCache& cache : {open(), KernelCache()}) {
    EXPECT_EQ(cache.try_get(key(1)), nullptr);
    cache.add_or_update(key(1), {"old"});
    cache.add_or_update(key(2), {""});
    const auto held = cache.try_get(key(1));
    cache.add_or_update(key(1), {"new"});
    EXPECT_EQ(held->bytes, "old");
    EXPECT_EQ(cache.try_get(key(1))->bytes, "new");
    EXPECT_EQ(cache.describe(key(1))->usage.use_count, 2);
    EXPECT_EQ(cache.count(), 2);
    EXPECT_TRUE(cache.remove(key(1)));
    EXPECT_FALSE(cache.remove(key(1)));
    EXPECT_FALSE(cache.set_value(key(1), "a", "b"));
    EXPECT_EQ(cache.clear(), 1);
    EXPECT_EQ(cache.try_get(key(2)), nullptr);
  }
}

TEST_F(CacheStore, MetadataAndUsesLastAcrossCaches) {
  const CacheMetadata written{.kernels = {"a", "b"},
                              .target = "sm_90",
                              .format = CacheFormat::cubin,
                              .optimization = OptimizationLevel::size,
                              .gpu = GpuResources{40, 1024, 16, 8},
                              .compile_ms = 1000,
                              .values = {{"owner", "me"}}};
  open().add_or_update(key(1), {"code", written});
  for (int round = 0; round < 2; ++round) {
    const KernelCache cache = open();
    for (int use = 0; use < 3; ++use) cache.try_get(key(1));
    cache.try_get(key(2));
    const CacheStatistics counts = cache.statistics();
    EXPECT_EQ(std::tuple(counts.memory.hits, counts.memory.misses), std::tuple(2, 2));
    EXPECT_EQ(std::tuple(counts.disk.hits, counts.disk.misses), std::tuple(1, 1));
    EXPECT_EQ(counts.memory.saved_ms, 2000);
    EXPECT_THAT(counts.disk.saved_ms, testing::AllOf(testing::Ge(0), testing::Lt(1000)));
    EXPECT_TRUE(cache.set_value(key(1), std::to_string(round), "set"));
  }
  const auto [name, read, usage, path, bytes] = open().describe(key(1)).value();
  EXPECT_EQ(std::tie(read.kernels, read.target, read.format, read.optimization, read.compiled_at),
            std::tie(written.kernels, written.target, written.format, written.optimization,
                     written.compiled_at));
  EXPECT_EQ(std::tuple(read.gpu->registers, read.gpu->spill_bytes), std::tuple(40, 8));
  EXPECT_EQ(read.values, (decltype(read.values){{"owner", "me"}, {"0", "set"}, {"1", "set"}}));
  EXPECT_EQ(usage.use_count, 6);
  EXPECT_GT(usage.last_used, written.compiled_at);
  EXPECT_EQ(bytes, fs::file_size(path));
}

TEST_F(CacheStore, MemoryEvictsTheLeastRecentlyUsed) {
  const KernelCache cache({.max_memory_bytes = 35'000});
  for (int number = 0; number < 3; ++number) cache.add_or_update(key(number), entry(10'000));
  cache.try_get(key(0));
  cache.add_or_update(key(3), entry(10'000));
  cache.add_or_update(key(4), entry(50'000));
  EXPECT_THAT(keys_of(cache), ElementsAre(key(3), key(0), key(2)));
  EXPECT_EQ(cache.statistics().memory.evictions, 1);
  EXPECT_LE(cache.statistics().memory_bytes, 35'000);
}

TEST_F(CacheStore, DiskStaysWithinItsLimitAndKeepsWhatIsUsedFromMemory) {
  const KernelCache cache = open({.max_disk_bytes = 50'000});
  for (int number = 0; number < 60; ++number) {
    if (number == 30) write("cache/entries/ledger", "nonsense");
    cache.add_or_update(key(number), entry(3'000));
    cache.try_get(key(0));
    ASSERT_LE(bytes_of(open()), 50'000);
  }
  EXPECT_THAT(keys_of(open()), testing::IsSupersetOf({key(0), key(58), key(59)}));
  EXPECT_EQ(cache.statistics().disk.evictions, 60 - open().count());
}

TEST_F(CacheStore, CleansUpByUseAgeAndSize) {
  for (const KernelCache& cache : {open(), KernelCache()}) {
    cache.add_or_update(key(0), {"old", {.compiled_at = std::chrono::system_clock::now() - 48h}});
    for (int number = 1; number < 4; ++number) cache.add_or_update(key(number), entry(10'000));
    cache.try_get(key(1));
    EXPECT_EQ(cache.clean_up({.unused_for = 1h}), 0);
    EXPECT_EQ(cache.clean_up({.older_than = 24h}), 1);
    EXPECT_EQ(cache.clean_up({.max_bytes = 25'000}), 1);
    EXPECT_THAT(keys_of(cache), UnorderedElementsAre(key(1), key(3)));
    EXPECT_EQ(cache.clean_up({.unused_for = 0ms}), 2);
  }
}

TEST_F(CacheStore, NoDamageIsEverReadAsCode) {
  const KernelCache cache = open({.max_memory_bytes = 0});
  cache.add_or_update(key(1), {"some code", {.target = "a target"}});
  const fs::path path = cache.describe(key(1))->path;
  std::ifstream file(path, std::ios::binary);
  const std::string good(std::istreambuf_iterator<char>(file), {});
  int harmless = 0;
  for (std::size_t bit = 0; bit < 8 * good.size(); ++bit) {
    std::string bad = good;
    bad[bit / 8] = static_cast<char>(bad[bit / 8] ^ 1 << bit % 8);
    write(path, bad);
    const auto found = cache.try_get(key(1));
    if (!found) continue;
    ++harmless;
    EXPECT_EQ(found->bytes + found->metadata.target, "some codea target");
    EXPECT_EQ(cache.describe(key(1))->usage.use_count, 1);
  }
  EXPECT_EQ(harmless, 8 * 40) << "only the record of use may be lost";
  for (std::size_t size = 0; size < good.size(); ++size) {
    write(path, good.substr(0, size));
    EXPECT_EQ(cache.try_get(key(1)), nullptr);
  }
  write(path, good + "x");
  EXPECT_EQ(cache.try_get(key(1)), nullptr);
  write(path.parent_path() / (key(2).to_string() + ".lwc"), good);
  EXPECT_EQ(cache.try_get(key(2)), nullptr);
  EXPECT_EQ(cache.clean_up({}), 2);
  EXPECT_THAT(warnings, testing::ElementsAre(testing::HasSubstr("is damaged")));
}

TEST_F(CacheStore, LoadsNothingThatOthersCanWrite) {
  open().add_or_update(key(1), {"code"});
  const fs::path file = open().describe(key(1))->path;
  for (const fs::path& place : {file, file.parent_path(), root / "cache"}) {
    fs::permissions(place, fs::perms::others_write, fs::perm_options::add);
    EXPECT_EQ(open().try_get(key(1)), nullptr) << place;
    fs::permissions(place, fs::perms::others_write, fs::perm_options::remove);
    EXPECT_NE(open().try_get(key(1)), nullptr) << place;
  }
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("another user"), HasSubstr("anyone can write")));
}

TEST_F(CacheStore, APipeInPlaceOfAnEntryIsAMiss) {
  open().add_or_update(key(1), {"code"});
  const fs::path file = open().describe(key(1))->path;
  fs::remove(file);
  mkfifo(file.c_str(), 0600);
  EXPECT_EQ(open().try_get(key(1)), nullptr);
  open().add_or_update(key(1), {"code"});
  EXPECT_NE(open().try_get(key(1)), nullptr);
}

TEST_F(CacheStore, AnUnusableFolderWarnsOnceAndMemoryGoesOn) {
  write("cache", "a file");
  const KernelCache cache = open();
  for (int number = 0; number < 3; ++number) cache.add_or_update(key(number), {"code"});
  EXPECT_EQ(cache.try_get(key(1))->bytes, "code");
  EXPECT_EQ(cache.count(), 3);
  EXPECT_THAT(warnings, ElementsAre(HasSubstr("Not a directory")));
}

TEST_F(CacheStore, TheFolderMayBeDeletedAtAnyTime) {
  const KernelCache cache = open({.folder = root / "a/b/c/"});
  cache.add_or_update(key(1), {"code"});
  fs::remove_all(root / "a");
  cache.add_or_update(key(2), {"code"});
  EXPECT_THAT(keys_of(open({.folder = root / "a/b/c"})), ElementsAre(key(2)));
  EXPECT_THAT(warnings, testing::IsEmpty());
}

TEST_F(CacheStore, ThreadsMayDoAnythingAtOnce) {
  const std::array caches{open({.max_disk_bytes = 20'000, .max_memory_bytes = 10'000}),
                          open({.max_disk_bytes = 20'000, .max_memory_bytes = 10'000})};
  std::vector<std::jthread> threads(8);
  for (std::size_t seed = 0; seed < threads.size(); ++seed) {
    threads[seed] = std::jthread([&cache = caches[seed % 2], seed] {
      std::mt19937 random(seed);
      for (int step = 0; step < 300; ++step) {
        const int number = static_cast<int>(random() % 26);
        const CacheEntry wanted = entry(100 * number, static_cast<char>('a' + number));
        const auto choice = random() % 20;
        if (choice < 6) cache.add_or_update(key(number), wanted);
        if (choice == 6) cache.remove(key(number));
        if (choice == 7) cache.set_value(key(number), "step", std::to_string(step));
        if (choice == 8) cache.clean_up({.max_bytes = 100 * step});
        if (choice == 9) cache.list();
        if (const auto found = cache.try_get(key(number))) EXPECT_EQ(found->bytes, wanted.bytes);
        EXPECT_LE(cache.statistics().memory_bytes, 10'000);
      }
    });
  }
  threads.clear();
  EXPECT_THAT(warnings, testing::IsEmpty());
}

}  // namespace
}  // namespace lanewise::test
