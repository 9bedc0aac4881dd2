#pragma once

// The CPU makes an asynchronous copy at once. A checked module keeps marks of what it stands for.

#include <llvm/IR/IRBuilder.h>

namespace lanewise::passes {

void mark_as_asynchronous(llvm::Instruction* write);
// Those of cooperative_groups::memcpy_async, before it is inlined.
void mark_group_copies(llvm::Module& module);
bool is_asynchronous(const llvm::Instruction& write);

// The number is as for abi::check_copies.
void mark_wait_for_copies(llvm::IRBuilderBase& builder, std::uint32_t groups_left);
std::optional<std::uint32_t> wait_for_copies(const llvm::Instruction& instruction);

}  // namespace lanewise::passes
