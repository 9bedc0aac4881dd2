#pragma once

#include "cpu/os/mapping.h"
#include "protocol/cpu.h"

namespace lanewise::cpu {

// Tells `perf` whose code a mapping holds, and its lines if it has any, if LANEWISE_PERF_MAP is 1.
void name_for_perf(const Mapping& code, std::string_view kernel,
                   const std::optional<protocol::ImageLines>& lines = {});

}  // namespace lanewise::cpu
