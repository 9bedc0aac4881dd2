#include "commands/cache.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <set>
#include <thread>

#include "commands/report.h"
#include "job/loaded_job.h"
#include "lanewise/cache.h"
#include "lanewise/error.h"
#include "support/files.h"

namespace lanewise::cli {
namespace {

namespace fs = std::filesystem;

std::string summarize(const KernelCache& cache, const std::vector<CacheRecord>& records) {
  std::uint64_t bytes = 0;
  for (const CacheRecord& record : records) bytes += record.size_bytes;
  return fmt::format("{} {}, {} bytes, in '{}'", records.size(),
                     records.size() == 1 ? "entry" : "entries", bytes,
                     cache.options().folder.string());
}

void print_table(const std::vector<CacheRecord>& records) {
  constexpr std::string_view row = "{:<8}  {:<10}  {:<22}  {:<5}  {:>8}  {:>5}  {:<16}  {}\n";
  fmt::print(row, "key", "format", "target", "level", "bytes", "uses", "last used (UTC)",
             "kernels");
  for (const auto& [key, metadata, usage, path, bytes] : records) {
    fmt::print(
        row, key.to_string().substr(0, 8), to_string(metadata.format), metadata.target,
        metadata.optimization ? to_string(*metadata.optimization) : "", bytes, usage.use_count,
        format_time(usage.last_used).substr(0, 16),
        fmt::format("{}{}", fmt::join(metadata.kernels, ", "), usage.is_pinned ? " (pinned)" : ""));
  }
}

// For a compile a failing disk is a warning, but here it is the whole job.
Status clean_up(const CacheCleanup& rules) {
  CacheOptions options = CacheOptions::from_environment();
  std::string problem;
  options.log = [&](LogLevel level, std::string_view text) {
    if (level == LogLevel::warning) problem = text.substr(0, text.rfind(';'));
  };
  const KernelCache cache(options);
  const std::size_t removed = cache.clean_up(rules);
  if (!problem.empty()) throw UsageError(problem);
  fmt::print("removed {}; left {}\n", removed, summarize(cache, cache.list()));
  return Status::success;
}

std::optional<std::chrono::milliseconds> from_days(std::optional<double> days) {
  if (!days) return std::nullopt;
  if (!(*days >= 0 && *days <= 1e6))
    throw UsageError(fmt::format("{} is not a number of days from 0 to a million", *days));
  const std::chrono::duration<double, std::chrono::days::period> time(*days);
  return std::chrono::duration_cast<std::chrono::milliseconds>(time);
}

void print_progress(std::size_t done, std::size_t total, std::string_view name) {
  fmt::print("[{}/{}] {}\n", done, total, name);
  std::fflush(stdout);
}

// Loading a job as for a run compiles exactly what the run needs. Each holds its data meanwhile, so
// few load at once, and those that fail are tried again alone.
void compile_jobs(const std::vector<fs::path>& jobs, const Target& target) {
  std::atomic<std::size_t> next = 0, done = 0;
  std::vector<std::atomic<bool>> has_failed(jobs.size());
  const auto load = [&](const fs::path& job) {
    const LoadedJob loaded(read_job(job), target);
    print_progress(++done, jobs.size(), job.string());
  };
  const auto load_some = [&] {
    for (std::size_t index = next++; index < jobs.size(); index = next++) try {
        load(jobs[index]);
      } catch (const std::exception&) {
        has_failed[index] = true;
      }
  };
  std::array<std::jthread, 4> threads;
  for (std::jthread& thread : threads) thread = std::jthread(load_some);
  for (std::jthread& thread : threads) thread.join();
  for (std::size_t index = 0; index < jobs.size(); ++index) {
    if (has_failed[index]) load(jobs[index]);
  }
}

bool has_unfinished_ptx(const std::vector<CacheRecord>& records, const std::string& target) {
  std::map<CacheFormat, std::set<std::vector<std::string>>> kernels;
  for (const CacheRecord& record : records) {
    const CacheMetadata& entry = record.metadata;
    if (entry.target == target) kernels[entry.format].insert(entry.kernels);
  }
  return !std::ranges::includes(kernels[CacheFormat::cubin], kernels[CacheFormat::ptx]);
}

bool is_profile(const fs::path& file) {
  char first = 0;
  open_for_reading(file) >> first;
  return first == '{' || file.extension() == ".json";  // no TOML file starts with a brace
}

}  // namespace

Status cache_list(const CacheListOptions& options) {
  const KernelCache cache = KernelCache::default_cache();
  const std::vector<CacheRecord> records = cache.list();
  if (options.json) {
    fmt::print("{}", cache_report(records));
    return Status::success;
  }
  if (!records.empty()) print_table(records);
  fmt::print("{}\n", summarize(cache, records));
  return Status::success;
}

Status cache_prune(const CachePruneOptions& options) {
  return clean_up(
      {from_days(options.unused_days), from_days(options.older_than_days), options.max_bytes});
}

Status cache_clear(const CacheClearOptions&) { return clean_up({.max_bytes = 0}); }

Status cache_warm(const CacheWarmOptions& options) {
  const Device device = options.target.open_device();
  const KernelCache cache = device.cache();
  if (cache.options().folder.empty()) throw UsageError("the kernel cache has no folder to warm");
  std::vector<fs::path> jobs;
  for (const fs::path& file : options.files) {
    if (is_profile(file)) {
      cache.warm(Profile::load(file), device, print_progress);
    } else {
      jobs.push_back(file);
    }
  }
  cache.start_recording();
  compile_jobs(jobs, options.target);
  cache.warm(cache.stop_recording(), device);  // pins them

  const std::vector<CacheRecord> records = cache.list();
  const auto is_lost = [](const CacheRecord& record) { return record.path.empty(); };
  if (const auto lost = std::ranges::count_if(records, is_lost)) {
    throw UsageError(fmt::format("{} entries are not in '{}': it is full or cannot be written",
                                 lost, cache.options().folder.string()));
  }
  if (has_unfinished_ptx(records, device.id())) {
    fmt::print(
        "some kernels are stored as PTX, for want of nvJitLink; the driver finishes them on first "
        "use\n");
  }
  fmt::print("{} compiles for {}; now {}\n", compile_count(), device.id(),
             summarize(cache, records));
  return Status::success;
}

}  // namespace lanewise::cli
