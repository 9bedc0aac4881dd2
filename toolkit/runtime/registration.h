#pragma once

// The host's stubs and shadows of a program's kernels and variables.

#include "raw/function.h"
#include "runtime/call.h"

namespace lanewise::runtime {

raw::Function& function_at(const void* stub, raw::Device& device = current_device());
// On the current device. A managed variable may also be named by its own address.
AnyBuffer variable_at(const void* shadow);

}  // namespace lanewise::runtime
