#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::cuda {

// Runs a grid-stride loop four iterations at a time while that many remain, with their loads first,
// so that each thread has several in flight. LLVM cannot count such a loop and leaves it alone.
//
// Needs optimised code. Takes only small innermost loops that read memory nothing writes, and whose
// unrolling the user has not decided. Everything but those loads keeps its order.
//
//   for (; i < n; i += step) f(x[i]);      first, while i + 3 * step < n: four loads, then four f
void unroll_strided_loops(llvm::Module& module);

}  // namespace lanewise::cuda
