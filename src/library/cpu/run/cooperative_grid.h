#pragma once

#include "cpu/code/cpu_code.h"
#include "cpu/threads/thread_pool.h"

// A cooperative launch keeps all its blocks resident, however few the threads: each block has its
// own shared memory, and its stack is put aside while it waits for others.

namespace lanewise::cpu {

// Throws a UsageError if the grid is too large to be resident.
void check_cooperative_grid(const CpuCode& code, const LaunchConfig& config);

// Throws a DeviceError if a block faults.
void run_cooperative_grid(const CpuCode& code, const LaunchConfig& config,
                          const std::byte* arguments, ThreadPool& pool, Wakeup& waiters);

}  // namespace lanewise::cpu
