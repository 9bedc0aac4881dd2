#pragma once

// What each of CUDA's operations is, whether it comes as an NVVM intrinsic or as inline PTX. Passes
// ask here, and never look at an intrinsic's name or at the text of an asm statement.
//
//   llvm.nvvm.shfl.sync.down.i32       Op::shuffle_down, with warp_exchange and takes_mask
//   asm("bar.sync 1, 64; exit;")       no Op, with block_barrier and exits

#include <llvm/IR/Instructions.h>

#include <optional>
#include "abi/cpu.h"

namespace lanewise::ir {

using cpu::abi::Op;

// Bits. An asm statement has those of all its instructions and registers.
enum Trait : unsigned {
  special_register = 1 << 0,
  lane_register = 1 << 1,  // the lane's number, or a mask made from it
  thread_place = 1 << 2,   // threadIdx, blockDim, or a size of shared memory
  block_place = 1 << 3,    // blockIdx or gridDim
  cluster = 1 << 4,        // anything of a cluster's
  block_barrier = 1 << 5,  // one of the block's numbered barriers, for all threads or a count
  other_barrier = 1 << 6,  // one in memory, or a cluster's
  warp_exchange = 1 << 7,  // a shuffle, a vote, a match, a reduction, __syncwarp or __activemask
  takes_mask = 1 << 8,     // of the lanes that it waits for
  warp_wide = 1 << 9,      // any other instruction that lanes run together, as for matrices
  block_fence = 1 << 10,   // seen only within the block
  fence = 1 << 11,         // of any scope
  sleeps = 1 << 12,
  observes = 1 << 13,          // an atomic or volatile read, which may see another thread's write
  exits = 1 << 14,             // ends the thread
  returns = 1 << 15,           // from the function around an asm statement
  addresses = 1 << 16,         // an asm statement has an address in brackets
  plain_arithmetic = 1 << 17,  // an asm statement is one instruction that is merged with no other
  branches_out = 1 << 18,      // an asm statement branches to a label that it does not hold
};

// These take a call or a function. Any other value is Op::other, with no traits.
Op op_of(const llvm::Value& value);
unsigned traits_of(const llvm::Value& value);
// Whether it has any of the traits.
inline bool has(const llvm::Value& value, unsigned traits) { return traits_of(value) & traits; }
bool is_nvvm_intrinsic(const llvm::Value& value);

inline bool is_syncthreads(const llvm::Instruction& instruction) {
  return op_of(instruction) == Op::syncthreads;
}
// Any barrier for all of a block's threads.
inline bool is_barrier(const llvm::Instruction& instruction) {
  const Op op = op_of(instruction);
  return op >= Op::syncthreads && op <= Op::syncthreads_or;
}
inline bool is_shuffle(Op op) { return op >= Op::shuffle_index && op <= Op::shuffle_xor; }
inline bool is_reduction(Op op) { return op >= Op::reduce_add && op <= Op::reduce_xor; }

// For a call that takes_mask.
inline llvm::Use& member_mask(llvm::CallInst& call) {
  return call.getArgOperandUse(is_reduction(op_of(call)) ? 1 : 0);
}
// 0, 1 or 2, for a call from Op::thread_index to Op::grid_size.
unsigned axis_of(const llvm::Instruction& call);

// An intrinsic for atomicAdd_block or its like.
struct ScopedAtomic {
  std::optional<llvm::AtomicRMWInst::BinOp> operation;  // none for a compare-and-swap
  bool is_within_block;

  static std::optional<ScopedAtomic> of(const llvm::CallInst& call);
};

// An intrinsic behind mma.h.
struct Wmma {
  enum Kind { load, store, multiply } kind;
  unsigned m = 0, n = 0, k = 0;
  char matrix = 0;            // that is accessed: 'a', 'b', 'c' or 'd'
  bool is_row_major = false;  // that matrix, or a product's a
  bool is_b_row_major = false;
  llvm::StringRef element;      // of that matrix, or of a product's factors, such as "f16"
  llvm::StringRef sum, result;  // a product's c and d
  bool saturates = false;
  bool uses_xor = false;      // a product of bits counts those that differ
  bool is_in_header = false;  // mma.h uses this form

  static std::optional<Wmma> of(const llvm::Value& value);
  bool operator==(const Wmma&) const = default;
};

// The work of one thread's instruction, where an addition takes 1.
unsigned operation_count(const llvm::Instruction& instruction);

}  // namespace lanewise::ir
