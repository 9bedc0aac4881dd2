#pragma once

#include <llvm/IR/Module.h>

#include "nvcc/device_pass.h"

namespace lanewise::nvcc {

// Takes a host module as Clang leaves it. Makes it hand its device code, kernels and variables to
// toolkit/runtime/registration.cpp before any other constructor runs, and reach its __managed__
// variables through that file.
void register_device_code(llvm::Module& module, const DeviceCode& code);

}  // namespace lanewise::nvcc
