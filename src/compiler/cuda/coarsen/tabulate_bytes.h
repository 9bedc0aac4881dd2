#pragma once

#include <llvm/IR/Function.h>

#include "lanewise/dim3.h"

namespace lanewise::cuda {

// A costly function of one loaded byte has only 256 results. This makes `logical` look them up in
// shared memory, and returns a function with the same parameters that fills the tables, which the
// whole block must run first; or null if there is nothing worth a table. The same instructions
// compute each entry, so no bit changes. Only the first `uniform_parameters` are the same in all
// threads.
//
//   out[i] = powf(in[i] / 255.f, gamma);      becomes      out[i] = table[in[i]];
llvm::Function* tabulate_bytes(llvm::Function& logical, unsigned uniform_parameters,
                               const Dim3& block);

}  // namespace lanewise::cuda
