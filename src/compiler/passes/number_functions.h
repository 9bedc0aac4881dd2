#pragma once

#include <llvm/IR/Module.h>
#include "protocol/parse.h"

namespace lanewise::passes {

// Replaces each function's address, in code and in initial values, by a hash of its symbol, so a
// stored pointer means the same in every binary of a program. Each indirect call becomes a switch
// over direct calls to the functions of its type, and traps on any other value.
//
//   p(x)      becomes      switch (p) { case hash("f"): f(x); ... default: trap; }
protocol::FunctionPointers number_functions(llvm::Module& module);

std::uint64_t function_number(llvm::StringRef symbol);

}  // namespace lanewise::passes
