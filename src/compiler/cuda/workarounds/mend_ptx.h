#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>
#include "ptx/scan.h"

namespace lanewise::cuda {

// Writes a `lop3` as the shortest formula of and, or, xor and not, which the assembler
// turns back into one instruction, or seldom two. If two inputs of a `lop3` hold the same value,
// ptxas 13 merges it wrongly with a logical operation that follows:
//
//   lop3.b32 d, a, b, a, 0xe8;  or.b32 e, b, d;    // e would lack the bits of a
//
// Gives nothing for a statement that may stay.
std::string expand_lop3(const ptx::Outline& statement);

// Rewrites the statements of LLVM's PTX that the assembler gets wrong, at no cost in instructions.
std::string mend_ptx(llvm::StringRef code);

}  // namespace lanewise::cuda
