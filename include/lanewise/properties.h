#pragma once

#include <cstddef>
#include <string>

#include "lanewise/dim3.h"

namespace lanewise {

enum class DeviceKind { cpu, cuda };

/// What a device is and what it allows. The default limits are CUDA's, which the CPU shares.
struct DeviceProperties {
  DeviceKind kind = DeviceKind::cpu;
  int index = 0;  ///< among the devices of its kind; -1 for an absent GPU
  std::string name;
  std::string architecture;     ///< such as "sm_90" or "avx2"
  int compute_capability = 80;  ///< a tenth of __CUDA_ARCH__
  int processors = 1;           ///< CPU threads, or the GPU's multiprocessors
  std::size_t memory_bytes = 0;
  std::size_t cache_bytes = 0;  ///< of the last level, as far as the processors reach it
  int warp_size = 32;
  int max_threads_per_block = 1024;
  Dim3 max_block{1024, 1024, 64};
  Dim3 max_grid{2147483647, 65535, 65535};
  std::size_t max_shared_bytes = 0;  ///< for one block, static and dynamic together
};

}  // namespace lanewise
