#pragma once

#include <llvm/IR/IntrinsicsNVPTX.h>

#include "cpu/vectorize/emit/row_access.h"

// Outputs larger than the caches are written past them.

namespace lanewise::cpu {

// Stands for abi::Position::streams. CUDA C++ has no way to read this register.
inline constexpr llvm::Intrinsic::ID streams_register =
    llvm::Intrinsic::nvvm_read_ptx_sreg_envreg31;

// Marks the stores to each parameter that is never read, and counts the bytes that a block stores.
void mark_outputs(llvm::Function& thread, VectorJob& job);

bool can_stream(const VectorBuilder& builder, const llvm::StoreInst& store,
                const RowAccess& access);
// The same, and records the choice.
bool is_streamed(VectorBuilder& builder, const llvm::StoreInst& store, const RowAccess& access);
// Stores past the caches if the dispatch says so and the row fills whole cache lines.
void stream_row(VectorBuilder& builder, const RowAccess& access, llvm::Value* start,
                llvm::ArrayRef<llvm::Value*> pieces);

}  // namespace lanewise::cpu
