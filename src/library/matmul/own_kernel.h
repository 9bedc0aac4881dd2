#pragma once

// A kernel for the products that a device's library does not compute.

#include "backend/replay.h"
#include "core/device_state.h"

namespace lanewise::matmul {

inline constexpr TileShape own_kernel_tile{64, 64};

// The options that, with the kernel's source, give the code for a product.
std::vector<std::string> own_kernel_options(const backend::Product& product);
Kernel compile_own_kernel(core::DeviceState& device, const std::vector<std::string>& options);

LaunchConfig own_kernel_config(const backend::Product& product);
AlignedBytes own_kernel_arguments(const backend::Product& product,
                                  const backend::ProductArguments& arguments);

}  // namespace lanewise::matmul
