#pragma once

#include "protocol/cpu.h"

namespace lanewise::cpu {

// Compiles one kernel for the CPU. Throws CompileError for what the CPU or the engine cannot run.
protocol::CpuBinary generate(const protocol::CpuRequest& request);

}  // namespace lanewise::cpu
