#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "cpu/vectorize/emit/vector_job.h"

// A locked operation on a line that other cores also want costs as much as a hundred plain ones.
// Where a kernel only accumulates into a buffer, and so cannot see when that happens, each OS
// thread keeps its partial results in a table and applies them after the last of its blocks.

namespace lanewise::cpu {

// Has these bits for the first and the last block of one call of the entry point.
inline constexpr llvm::Intrinsic::ID task_register = llvm::Intrinsic::nvvm_read_ptx_sreg_envreg30;
enum TaskBit : unsigned { first_of_task = 1, last_of_task = 2 };

class DeferredAtomics {
 public:
  // Marks the atomics of one thread's whole code that can wait.
  DeferredAtomics(llvm::Function& thread, const VectorJob& job);

  // Makes the finished code of a block start with empty tables, and apply them at the end.
  void surround(llvm::Function& block) const;

 private:
  llvm::SmallVector<llvm::AtomicRMWInst*> examples_;  // one for each table
};

bool is_deferred(const llvm::AtomicRMWInst& atomic);

// Emits a marked atomic's effect for one lane, in a function that starts with the same parameters.
void defer(llvm::IRBuilder<>& builder, const llvm::AtomicRMWInst& atomic, llvm::Value* address,
           llvm::Value* operand);

// The same for lanes whose addresses may be many. Sums that outgrow the table go on in a private
// copy of the buffer; see abi/totals.h.
using DeferredLane = llvm::function_ref<void(llvm::Value* address, llvm::Value* operand)>;
void defer_row(llvm::IRBuilder<>& builder, const llvm::AtomicRMWInst& atomic,
               llvm::function_ref<void(DeferredLane)> for_each_lane);

}  // namespace lanewise::cpu
