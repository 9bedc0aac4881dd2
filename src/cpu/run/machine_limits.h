#pragma once

#include <cstddef>

namespace lanewise::cpu {

// LANEWISE_THREADS, or else as many threads as the affinity mask and the cgroup's quota allow.
int thread_limit();

// The size of the last-level caches that this many threads are spread over.
std::size_t last_level_cache_bytes(int threads);

// Physical memory, or the cgroup's limit if that is less.
std::size_t memory_limit();

}  // namespace lanewise::cpu
