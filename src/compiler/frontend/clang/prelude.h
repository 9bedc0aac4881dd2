#pragma once

#include <array>
#include <string>
#include <string_view>

namespace lanewise::frontend {

// The folder in which the embedded files appear. No real folder has this name.
inline constexpr std::string_view embedded_root = "/<lanewise>/";

// The build precompiles the prelude for each of these standards: alone, and followed by each of
// these headers, the later of which includes the earlier.
inline constexpr std::array language_standards{17, 20};
inline constexpr std::array<std::string_view, 3> precompiled_headers{"", "cuda_fp16.h",
                                                                     "cuda_bf16.h"};

inline std::string precompiled_prelude_path(int standard, std::string_view header) {
  return std::string(embedded_root) + std::to_string(standard) + std::string(header) + ".pch";
}

// CCCL's code depends on the GPU, and each copy adds 22 MB, so it is precompiled only for the
// default standard and the CPU's compute capability.
inline constexpr int cccl_standard = 17;
inline constexpr int cccl_capability = 80;

inline std::string precompiled_cccl_path() {
  return precompiled_prelude_path(cccl_standard, "cccl");
}

}  // namespace lanewise::frontend
