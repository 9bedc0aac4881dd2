#pragma once

#include <llvm/IR/IntrinsicsNVPTX.h>

#include "cpu/vectorize/row_access.h"

// Accesses that sweep through more memory than the caches hold: fetching ahead of them, and
// writing past the caches.

namespace lanewise::cpu {

// Stands for abi::Position::streams. CUDA C++ has no way to read this register.
inline constexpr llvm::Intrinsic::ID streams_register =
    llvm::Intrinsic::nvvm_read_ptx_sreg_envreg31;

// Finds those accesses in one thread's whole code, and reorders its grid-stride loops.
void mark_streams(llvm::Function& thread, VectorJob& job);

void prefetch_ahead(VectorBuilder& builder, llvm::Instruction& instruction,
                    const RowAccess& access);

bool is_streamed(VectorBuilder& builder, const llvm::StoreInst& store, const RowAccess& access);
// Stores past the caches if the dispatch says so and the row fills whole cache lines.
void stream_row(VectorBuilder& builder, const RowAccess& access, llvm::Value* start,
                llvm::Value* values);

}  // namespace lanewise::cpu
