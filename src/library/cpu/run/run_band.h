#pragma once

#include "backend/replay.h"
#include "cpu/threads/thread_pool.h"
#include "cpu/tiles/band.h"
#include "lanewise/submitter.h"

namespace lanewise::cpu {

// `commands` start with the band's launches. Throws a DeviceError that names a kernel that faults.
void run_band(const Band& band, std::span<const backend::Command> commands, Submitter owner,
              ThreadPool& pool, Wakeup& waiters);

}  // namespace lanewise::cpu
