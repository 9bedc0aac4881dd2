#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "lanewise/cache_key.h"

namespace lanewise::protocol {

// The IR of one kernel, with only the functions, variables and child kernels that it reaches.
struct KernelCode {
  std::string bitcode;  // empty for a kernel of NVRTC's
  // Stands for the bitcode in cache keys. It stays the same when the code only moves in its source.
  CacheKey identity;
  // Each "file:line" in the bitcode. Code of one identity has them in the same order.
  std::vector<std::string> lines;
  std::uint64_t static_shared_bytes = 0;  // at most, since a back end may find some unused
  // It may signal to, or wait for, the host or another stream through memory.
  bool may_signal = false;

  void serialize(auto& archive) {
    archive(bitcode, identity, lines, static_shared_bytes, may_signal);
  }
};

}  // namespace lanewise::protocol
