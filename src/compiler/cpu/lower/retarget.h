#pragma once

#include <llvm/IR/Function.h>
#include <llvm/Target/TargetMachine.h>

namespace lanewise::cpu {

// Makes GPU code CPU code: the triple, the calling convention and the attributes, with arithmetic
// strictly IEEE, so that no engine or vector width can change a result.
void retarget(llvm::Module& module, const llvm::TargetMachine& machine);

struct PackedParameter {
  std::uint64_t offset = 0;
  bool by_reference = false;
};

// Turns each struct passed by value into a read-only pointer to the packed arguments, copied for
// each thread only if it may be written. Says where each parameter is in the packed arguments.
std::vector<PackedParameter> lay_out_parameters(llvm::Function& kernel);

}  // namespace lanewise::cpu
