#pragma once

#include <llvm/IR/Function.h>

namespace lanewise::cpu {

// LLVM computes both sides of a short `?:`. In a loop, this puts a side with a root or a division
// behind a branch again, which a tile skips if none of its lanes takes it.
//
//   square > 0 ? -b - sqrtf(square) : -1      most rays miss most spheres
void branch_around_slow_choices(llvm::Function& thread);

}  // namespace lanewise::cpu
