#pragma once

#include "cpu/vectorize/vector_job.h"

namespace lanewise::cpu {

// Unrolls the innermost loops of widened code by the factor asked for or, without one, those whose
// bodies are so short that counting would slow them. Returns the largest factor used.
int unroll_loops(llvm::Function& function, std::optional<int> asked, const VectorTarget& target);

}  // namespace lanewise::cpu
