#pragma once

#include <llvm/ADT/StringRef.h>

#include <string>

namespace lanewise::cuda {

// Writes each `lop3` in PTX as the shortest formula of and, or, xor and not, which the assembler
// turns back into one instruction, or seldom two. If two inputs of a `lop3` hold the same value,
// ptxas 13 merges it wrongly with a logical operation that follows:
//
//   lop3.b32 d, a, b, a, 0xe8;  or.b32 e, b, d;    // e would lack the bits of a
std::string expand_lop3(llvm::StringRef ptx);

}  // namespace lanewise::cuda
