#pragma once

#include <llvm/IR/Module.h>

#include <cstdint>
#include <map>
#include <string>

namespace lanewise::cuda {

// Clang puts every const table in constant memory, which holds 64 KB and serves a warp one address
// at a time. As with nvcc, they go to global memory instead.
void move_tables_to_global_memory(llvm::Module& module);

// Turns each writable __constant__ variable into an empty copy that the runtime fills. Returns the
// copies' names by the variables' symbols.
std::map<std::string, std::string> declare_constant_copies(llvm::Module& module);

// Aligns shared and constant arrays for 16-byte loads, where that needs no padding. The driver
// assembles them as relocatable, so it assumes only the alignment that they declare.
void align_arrays(llvm::Module& module);

// A GPU allows only 48 KB of static shared memory. If there is more, this moves it to the start of
// the dynamic part, and returns how many bytes the launch must add.
std::uint64_t move_large_shared_memory(llvm::Module& module);

}  // namespace lanewise::cuda
