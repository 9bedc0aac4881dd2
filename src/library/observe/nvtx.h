#pragma once

#include <string_view>

namespace lanewise::observe {

// Whether the process runs under Nsight, or another tool that takes NVTX's ranges.
bool is_nvtx_tool_attached() noexcept;

// A range on this thread, for as long as it lives. It does nothing unless a tool is attached.
class NvtxRange {
 public:
  explicit NvtxRange(std::string_view name);
  ~NvtxRange();
  NvtxRange(const NvtxRange&) = delete;
  NvtxRange& operator=(const NvtxRange&) = delete;
};

}  // namespace lanewise::observe
