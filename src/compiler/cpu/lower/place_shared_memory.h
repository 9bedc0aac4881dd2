#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::cpu {

// The size of the shared variables that the source declares, packed as on a GPU.
std::uint64_t static_shared_bytes(const llvm::Module& module);

struct SharedMemory {
  llvm::Function* kernel = nullptr;  // replaces the one given; its last parameter is the scratch
  std::uint64_t scratch_bytes = 0;   // dynamic shared memory starts here
};

// Moves the shared variables into a scratch area that every function takes as a parameter.
SharedMemory place_shared_memory(llvm::Function& kernel);

}  // namespace lanewise::cpu
