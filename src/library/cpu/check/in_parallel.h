#pragma once

#include "cpu/check/launch_memory.h"
#include "cpu/threads/team.h"

namespace lanewise::cpu::check {

enum class Trial { passed, failed, not_made };

// Checks ranges of a large launch's blocks side by side. If none has a bug and none meets another
// in memory, that is what checking them in order would have found. Otherwise their writes are
// undone, so that the reports come from a run in order, and do not depend on the cores.
Trial check_in_parallel(const CpuCode& code, const LaunchConfig& config, const std::byte* arguments,
                        LaunchMemory& memory, Team& team);

}  // namespace lanewise::cpu::check
