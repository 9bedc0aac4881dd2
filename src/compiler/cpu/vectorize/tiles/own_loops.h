#pragma once

#include "cpu/vectorize/emit/vector_job.h"
#include "widen/address_sums.h"

// Where each thread walks along memory of its own, vectors are better made of a loop's iterations
// than of threads. Such a region runs one thread at a time, and LLVM's loop vectoriser does that.
//
//   for (int j = 0; j < n; ++j) out[i * n + j] = 2 * in[i * n + j];

namespace lanewise::cpu {

// A guess, for choosing the tile.
bool has_vector_iterations(const llvm::Loop& loop, widen::AddressSums& sums);

// Needs the code of one thread. It reorders no floating-point sums.
void vectorize_own_loops(llvm::Function& function, const VectorTarget& target);

}  // namespace lanewise::cpu
