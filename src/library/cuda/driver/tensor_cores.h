#pragma once

#include <string>
#include <string_view>

namespace lanewise::cuda {

// Whether a kernel's PTX has a matrix product. If it makes calls, the module's functions count too.
bool uses_tensor_cores(std::string_view code, const std::string& entry);

}  // namespace lanewise::cuda
