#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::passes {

bool is_root_or_division(const llvm::Instruction* instruction);

// LLVM computes both sides of a short `?:`. This puts a side with a root or a division behind a
// branch again. A CPU's tile skips it if none of its lanes takes it. A GPU is also spared the very
// operands that the test keeps out, for which it has a slow path.
//
//   square > 0 ? -b - sqrtf(square) : -1      most rays miss most spheres
void branch_around_slow_choices(llvm::Function& thread, bool only_in_loops);

}  // namespace lanewise::passes
