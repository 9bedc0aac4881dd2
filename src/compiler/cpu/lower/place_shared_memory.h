#pragma once

#include <llvm/IR/Module.h>

namespace lanewise::cpu {

struct SharedMemory {
  llvm::Function* kernel = nullptr;  // replaces the one given; its last parameter is the scratch
  std::uint64_t scratch_bytes = 0;   // dynamic shared memory starts here
};

// Moves the shared variables into a scratch area that every function takes as a parameter.
SharedMemory place_shared_memory(llvm::Function& kernel);

}  // namespace lanewise::cpu
