#pragma once

#include <string_view>
#include "backend/backend.h"
#include "core/allocation.h"

namespace lanewise::core {

// Each throws a UsageError that names the kernel, the value and the limit.
void check_shape(const DeviceProperties& device, const protocol::KernelInfo& info,
                 const LaunchConfig& config);
void check_shared_memory(const DeviceProperties& device, const backend::Code& code,
                         const LaunchConfig& config);
void check_shared_memory(const DeviceProperties& device, const std::string& kernel,
                         std::size_t static_bytes, const LaunchConfig& config);

// Each throws a UsageError that says what is wrong.
void check_device(const DeviceState& expected, const DeviceState& found, std::string_view what);
void check_writable(const DeviceState& device, const AnyBuffer& buffer);
void check_fill(const DeviceState& device, const AnyBuffer& buffer);
void check_copy(const DeviceState& device, const AnyBuffer& to, const AnyBuffer& from);
// Refuses a graph's scratch buffer.
void check_has_memory(const AnyBuffer& buffer);

}  // namespace lanewise::core
