#pragma once

#include <llvm/IR/IRBuilder.h>

#include <optional>

#include <llvm/IR/Module.h>
#include "abi/cpu.h"
#include "lanewise/dim3.h"

namespace lanewise::cpu {

// Lowers what the GPU provides beyond arithmetic and cooperation: fences and scopes, clocks, traps
// and address tests. Afterwards an atomic or a fence has the scope of one CPU thread if it was
// confined to a block, and else the system's.
//
//   __threadfence_block()      becomes      fence syncscope("singlethread") seq_cst
void lower_system(llvm::Function& kernel);

// Where a pointer leads, if the code shows that.
std::optional<abi::MemoryKind> known_memory_kind(const llvm::Value* pointer);
// The same as a condition, which may ask the runtime.
llvm::Value* test_memory_kind(llvm::IRBuilder<>& builder, llvm::Value* pointer,
                              abi::MemoryKind kind);

// Whether an instruction reads the lane's index, its warp's, or a mask of the lanes around it.
bool reads_lane_register(const llvm::Instruction& instruction);

// Computes those from the thread index.
void lower_lane_registers(llvm::Module& module, const Dim3& block);

}  // namespace lanewise::cpu
