#include "cpu/os/machine_limits.h"

#include <fmt/format.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <climits>
#include <cmath>
#include <cstdlib>
#include <fstream>
#include <string>
#include <vector>

#include "cpu/os/affinity.h"
#include "lanewise/dim3.h"
#include "lanewise/error.h"
#include "support/settings.h"

namespace lanewise::cpu {
namespace {

constexpr int most_threads = 1024;

// The folders of the process's cgroup and its ancestors, each of which may set a limit. Version 2
// lists no controller; version 1 mounts each controller in a folder of that name.
std::vector<std::string> cgroup_folders(const std::string& controller) {
  std::vector<std::string> folders;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string id, controllers, path; std::getline(groups, id, ':') &&
                                          std::getline(groups, controllers, ':') &&
                                          std::getline(groups, path);) {
    const bool listed = ("," + controllers + ",").find("," + controller + ",") != std::string::npos;
    if (!listed && !controllers.empty()) continue;
    const std::string root = listed ? "/sys/fs/cgroup/" + controller : "/sys/fs/cgroup";
    for (; path.starts_with('/'); path.erase(path.rfind('/'))) folders.push_back(root + path);
    folders.push_back(root);
  }
  return folders;
}

// A positive number in a file, or zero: "max" and -1 both mean no limit.
double read_limit(const std::string& file, int field = 0) {
  std::ifstream stream(file);
  double value = 0;
  for (int i = 0; i <= field; ++i) stream >> value;
  return stream ? std::max(value, 0.0) : 0;
}

// The list is written as "0-7,16,18-19".
int count_listed_cpus(const std::string& file) {
  std::ifstream stream(file);
  int count = 0;
  for (int first = 0; stream >> first; stream.ignore()) {
    int last = first;
    if (stream.peek() == '-') stream.ignore() >> last;
    count += last - first + 1;
  }
  return count;
}

std::atomic<Share> cores_share;
std::atomic<Share> quota_share;

int threads_for(Share share, double all_threads) {
  const int threads = static_cast<int>(std::min<double>(std::ceil(all_threads), INT_MAX));
  return std::clamp(threads / share.count + (share.index < threads % share.count), 1, most_threads);
}

int parse_thread_count(std::string_view text) {
  int count = 0;
  if (std::from_chars(text.begin(), text.end(), count).ptr != text.end() || count < 1 ||
      count > most_threads) {
    throw UsageError(
        fmt::format("LANEWISE_THREADS is '{}'; use a number from 1 to {}", text, most_threads));
  }
  return count;
}

}  // namespace

void share_machine(Share of_cores, Share of_quota) {
  cores_share = of_cores;
  quota_share = of_quota;
}

void share_machine_among_ranks() {
  for (const auto& [index, count] :
       {std::pair{"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
        {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},
        {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"}}) {
    const Share ranks{number_setting(index, 0), number_setting(count, 0)};
    if (ranks.count == 0) continue;
    // The launcher spreads bound ranks evenly over its own cores.
    const Cores own = usable_cores();
    const auto groups = static_cast<int>((parents_cores() | own).count() / own.count());
    return share_machine({ranks.index / groups, static_cast<int>(ceil_div(ranks.count, groups))},
                         ranks);
  }
}

int thread_limit() {
  const char* setting = std::getenv("LANEWISE_THREADS");
  if (setting && *setting) return parse_thread_count(setting);
  int limit = threads_for(cores_share, usable_cores().count());
  const auto apply = [&](double quota, double period) {
    if (quota > 0 && period > 0) limit = std::min(limit, threads_for(quota_share, quota / period));
  };
  for (const std::string& folder : cgroup_folders("cpu")) {
    apply(read_limit(folder + "/cpu.max"), read_limit(folder + "/cpu.max", 1));
    apply(read_limit(folder + "/cpu.cfs_quota_us"), read_limit(folder + "/cpu.cfs_period_us"));
  }
  return limit;
}

// sysconf is no use here: on AMD's processors it adds up the caches of the whole package.
std::size_t last_level_cache_bytes(int threads) {
  constexpr std::size_t usual_bytes = 32 << 20;
  for (const int index : {3, 2}) {
    const std::string folder = fmt::format("/sys/devices/system/cpu/cpu0/cache/index{}/", index);
    const auto kibibytes = static_cast<std::size_t>(read_limit(folder + "size"));
    const int sharers = count_listed_cpus(folder + "shared_cpu_list");
    if (kibibytes > 0)
      return (kibibytes << 10) * ceil_div(threads, sharers > 0 ? sharers : threads);
  }
  return usual_bytes;
}

std::int64_t core_cache_bytes() {
  return number_setting("LANEWISE_CPU_TILE_CACHE_BYTES",
                        std::max(sysconf(_SC_LEVEL2_CACHE_SIZE), 256L << 10));
}

std::size_t memory_limit() {
  auto limit = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  for (const std::string& folder : cgroup_folders("memory")) {
    for (const char* file : {"/memory.max", "/memory.limit_in_bytes"}) {
      if (const double bytes = read_limit(folder + file); bytes > 0) limit = std::min(limit, bytes);
    }
  }
  return static_cast<std::size_t>(limit);
}

}  // namespace lanewise::cpu
