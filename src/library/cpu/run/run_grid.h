#pragma once

#include "cpu/code/cpu_code.h"
#include "cpu/threads/thread_pool.h"

namespace lanewise::cpu {

// Runs every block of a launch. Throws a DeviceError that names the kernel if one faults.
void run_grid(const CpuCode& code, const LaunchConfig& config, const std::byte* arguments,
              ThreadPool& pool, Wakeup& waiters);

}  // namespace lanewise::cpu
