#pragma once

// The host's stubs and shadows of a program's kernels and variables.

#include "raw/function.h"
#include "raw/module.h"
#include "runtime/call.h"

namespace lanewise::runtime {

LANEWISE_API raw::Function& function_at(const void* stub, raw::Device& device = current_device());
// The driver API's handle of a kernel serves as a stub.
LANEWISE_API void add_kernel(const void* handle, raw::Module& module, const char* symbol);
LANEWISE_API void forget_kernel(const void* handle);

// On the current device. A managed variable may also be named by its own address.
AnyBuffer variable_at(const void* shadow);

}  // namespace lanewise::runtime
