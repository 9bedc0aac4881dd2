#pragma once

#include <future>

#include "nvcc/device_pass.h"

namespace lanewise::nvcc {

// Makes the object file, which embeds the device's code and registers it when it is loaded. That
// code is needed only once the source is parsed.
Report compile_for_host(const Source& source, std::future<DeviceCode> device_code,
                        llvm::SmallVectorImpl<char>& object);

}  // namespace lanewise::nvcc
