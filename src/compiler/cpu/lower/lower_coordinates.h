#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::cpu {

// Computes fetches' coordinates in fixed point, once loops are unrolled. One that is an integer
// plus constants, as in `tex2D(t, x + 0.5f, y - 1.5f)`, stays an integer, so the vectoriser sees
// that neighbouring threads read neighbouring texels. Returns whether there were any.
bool lower_coordinates(llvm::Module& module);

}  // namespace lanewise::cpu
