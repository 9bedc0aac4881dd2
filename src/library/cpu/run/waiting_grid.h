#pragma once

#include "cpu/code/cpu_code.h"
#include "cpu/threads/thread_pool.h"

namespace lanewise::cpu {

// Is called on each thread that takes part, and must call what it is given.
using AroundBlocks = std::function<void(const std::function<void()>&)>;

// Runs a plain launch whose blocks may wait for each other. They start in rising order. A thread
// whose blocks all wait puts them aside and starts later ones, until more are resident than any GPU
// holds. Returns the time that it took, summed over threads. Throws a DeviceError if a block
// faults.
Nanoseconds run_waiting_grid(const CpuCode& code, const LaunchConfig& config,
                             const std::byte* arguments, ThreadPool& pool, Wakeup& waiters,
                             const AroundBlocks& around = {});

// The same on this thread alone. Its errors do not name the kernel.
void run_waiting_grid_here(const CpuCode& code, const LaunchConfig& config,
                           const std::byte* arguments);

}  // namespace lanewise::cpu
