#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::cpu {

// GPU code unrolls its tiles so that they stay in registers. Across the lanes of a CPU they cannot,
// and the code would take minutes to compile. So if full unrolling would make the kernel huge, this
// forbids it for all but small loops, whatever their pragmas say.
void limit_unrolling(llvm::Function& kernel);

}  // namespace lanewise::cpu
