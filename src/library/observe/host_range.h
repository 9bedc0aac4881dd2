#pragma once

#include <optional>
#include <string>

#include <string_view>
#include "observe/listener.h"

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

// Shows what this thread does while it lives, in traces and in Nsight.
class HostRange {
 public:
  explicit HostRange(const char* category) {
    if (!is_on()) return;
    nvtx_.emplace(category);
    span_ = {.category = category, .name = category, .start = Clock::now()};
  }
  ~HostRange() {
    if (!span_) return;
    span_->end = Clock::now();
    for (const auto& listener : listeners().all) listener->add_span(*span_);
  }

  explicit operator bool() const { return span_.has_value(); }
  // Only if it is true.
  void describe(std::string name, std::string detail) {
    span_->name = std::move(name);
    span_->detail = std::move(detail);
  }

 private:
  std::optional<NvtxRange> nvtx_;
  std::optional<HostSpan> span_;
};

}  // namespace lanewise::observe
