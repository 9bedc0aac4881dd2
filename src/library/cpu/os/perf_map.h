#pragma once

#include <string_view>

#include "cpu/os/mapping.h"

namespace lanewise::cpu {

// Tells `perf` whose code a mapping holds, if LANEWISE_PERF_MAP is 1.
void name_for_perf(const Mapping& code, std::string_view kernel);

}  // namespace lanewise::cpu
