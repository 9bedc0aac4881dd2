#pragma once

#include "cpu/vectorize/emit/vector_job.h"

namespace lanewise::cpu {

// Unrolls the innermost loops of widened code by the factor asked for. Returns the factor used.
// A tile already holds several vectors of independent work, so the default is 1.
int unroll_loops(llvm::Function& function, std::optional<int> asked, const VectorTarget& target);

// Unrolls the short loops in which each thread walks along memory of its own, such as a matrix's
// row. Neighbouring iterations then access the fields of a struct, and need no gathers.
// Needs placed threads and closed loops.
void unroll_row_walks(llvm::Function& function, const widen::Tile& tile, const VectorJob& job);

}  // namespace lanewise::cpu
