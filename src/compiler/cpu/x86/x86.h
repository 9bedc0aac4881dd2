#pragma once

#include <llvm/ExecutionEngine/JITLink/JITLink.h>
#include <llvm/IR/Module.h>
#include <llvm/Target/TargetMachine.h>

#include "cpu/vectorize/emit/vector_job.h"
#include "protocol/cpu.h"

namespace lanewise::cpu {

// All that the compiler knows about x86 is behind these functions.

// Made once for each target and thread, because making one takes as long as a small compile.
llvm::TargetMachine& target_machine(const protocol::CpuTarget& target);

VectorTarget vector_target(const protocol::CpuTarget& target);

// Gives a function the attributes that code generation needs.
void set_target_attributes(llvm::Function& function);

// Renames the calls to SLEEF that this processor cannot run.
void select_scalar_math(llvm::Module& module, const protocol::CpuTarget& target);

// With AVX-512, LLVM 22 merges a truncation into a masked store and then, if one lane is active,
// stores that lane at its width before the truncation. This hides what the values come from.
void fence_masked_stores(llvm::Module& module, const llvm::TargetMachine& machine);

// Whether a relocation stores a whole address.
bool is_absolute_pointer(const llvm::jitlink::Edge& edge);

// A locked instruction is a full fence, so one next to it need only restrain the compiler.
//
//   __threadfence(); atomicExch(lock, 0);      one locked instruction, not two
void weaken_fences_beside_locks(llvm::Module& module);

}  // namespace lanewise::cpu
