#pragma once

#include "fusion/emit/side_by_side.h"

namespace lanewise::fusion {

struct BuiltKernel {
  protocol::FusedKernel kernel;
  std::vector<protocol::LaunchNode> launches;  // they lack the kernel's number
};

// One kernel for launches whose bodies have the same code. An integer operand that is the same in
// all of them becomes a constant. Each other operand that the code still uses becomes a parameter,
// or a column of a table if it differs between bodies that run side by side.
BuiltKernel build_kernel(llvm::ArrayRef<const Launch*> launches,
                         const protocol::Specialization& facts);

}  // namespace lanewise::fusion
