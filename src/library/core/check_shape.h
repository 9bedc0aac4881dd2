#pragma once

#include "backend/backend.h"

namespace lanewise::core {

// Each throws a UsageError that names the kernel, the value and the limit.
void check_shape(const DeviceProperties& device, const protocol::KernelInfo& info,
                 const LaunchConfig& config);
void check_shared_memory(const DeviceProperties& device, const backend::Code& code,
                         const LaunchConfig& config);
void check_shared_memory(const DeviceProperties& device, const std::string& kernel,
                         std::size_t static_bytes, const LaunchConfig& config);

}  // namespace lanewise::core
