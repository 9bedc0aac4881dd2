#pragma once

// Copies and fills as kernels, so that they fuse like any other map.

#include <llvm/IR/Module.h>

#include <memory>

#include "protocol/fusion.h"

namespace lanewise::fusion {

// A module with a kernel called "copy" or "fill", whose threads each write `unit` aligned bytes.
std::unique_ptr<llvm::Module> transfer_kernel(llvm::LLVMContext& context, bool is_copy,
                                              std::int64_t unit);

// The launch of that kernel for a CopyNode or a FillNode.
protocol::LaunchNode transfer_launch(const protocol::GraphNode& transfer, std::int64_t unit);

}  // namespace lanewise::fusion
