#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::cpu {

// A loop that sleeps, or whose end depends on a volatile asm statement that reads one address, is
// meant to load afresh each time. Lowered, neither would keep LLVM from dropping the loop, so this
// adds a fence that only the compiler sees. Runs before inline PTX is lowered.
//
//   do asm volatile("ld.global.u32 %0, [%1];" : "=r"(v) : "l"(flag)); while (!v);
void keep_polls(llvm::Module& module);

}  // namespace lanewise::cpu
