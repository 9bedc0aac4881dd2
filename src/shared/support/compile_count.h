#pragma once

#include <atomic>
#include <cstdint>

namespace lanewise {

// Raised by each run of any stage of any compiler.
inline std::atomic<std::uint64_t> compiler_runs{0};

}  // namespace lanewise
