#pragma once

#include "cpu/code/cpu_code.h"
#include "cpu/threads/thread_pool.h"

namespace lanewise::cpu {

// Runs a plain launch whose blocks may wait for each other. They start in rising order. A thread
// whose blocks all wait puts them aside and starts later ones, until more are resident than any GPU
// holds. Returns the time that it took, summed over threads. Throws a DeviceError if a block
// faults.
Nanoseconds run_waiting_grid(const CpuCode& code, const LaunchConfig& config,
                             const std::byte* arguments, ThreadPool& pool, Wakeup& waiters);

}  // namespace lanewise::cpu
