#pragma once

#include "passes/prepare_kernel.h"

namespace lanewise::cuda {

// Gives a kernel that calls the device runtime the code for that, and an abi::Setup as its last
// parameter.
void link_device_runtime(passes::PreparedKernel& prepared, int compute_capability);

struct ResidentKernel {
  passes::PreparedKernel prepared;
  std::uint64_t static_shared_bytes = 0;  // the most that any child has
};

// The kernel that runs all of a variant's `children`, each as a function of virtual thread and
// block indices. Its parameters are an abi::Setup and then its variables.
ResidentKernel prepare_resident_kernel(llvm::LLVMContext& context, const protocol::Variant& variant,
                                       int compute_capability);

}  // namespace lanewise::cuda
