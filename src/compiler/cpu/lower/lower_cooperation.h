#pragma once

#include <llvm/IR/IRBuilder.h>

namespace lanewise::cpu {

// Whether the instruction is a barrier or a warp operation that the CPU supports.
bool is_cooperation(const llvm::Instruction& instruction);

// For the fiber engine: turns barriers and warp operations into calls to its scheduler.
void lower_cooperation(llvm::Module& module);

// The fields of a warp operation's abi::WarpRequest, and its value from the request's result.
std::array<llvm::Value*, 5> pack_request(llvm::IRBuilder<>& builder, llvm::CallInst& call);
llvm::Value* unpack_result(llvm::IRBuilder<>& builder, llvm::Value* packed, llvm::Type* type);

}  // namespace lanewise::cpu
