#pragma once

#include <cstddef>
#include <cstdint>

namespace lanewise::cpu {

// One process's part of something that `count` of them divide.
struct alignas(8) Share {
  int index = 0;
  int count = 1;
};

// From now on, thread_limit() counts only these parts of the cores and of the cgroup's quota.
void share_machine(Share of_cores, Share of_quota);
// The same, if the environment says that mpirun started this process.
void share_machine_among_ranks();

// LANEWISE_THREADS, or else as many threads as the affinity mask and the cgroup's quota allow.
int thread_limit();

// The size of the last-level caches that this many threads are spread over.
std::size_t last_level_cache_bytes(int threads);

// LANEWISE_CPU_TILE_CACHE_BYTES, or else the largest cache that a core has to itself.
std::int64_t core_cache_bytes();

// Physical memory, or the cgroup's limit if that is less.
std::size_t memory_limit();

}  // namespace lanewise::cpu
