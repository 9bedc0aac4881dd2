#pragma once

#include "cpu/vectorize/row_access.h"

// Accesses that sweep through more memory than the caches hold: fetching ahead of them, and
// writing past the caches.

namespace lanewise::cpu {

// Finds those accesses in one thread's whole code, and reorders its grid-stride loops.
void mark_streams(llvm::Function& thread, VectorJob& job);

void prefetch_ahead(VectorBuilder& builder, llvm::Instruction& instruction,
                    const RowAccess& access);

bool is_streamed(VectorBuilder& builder, const llvm::StoreInst& store, const RowAccess& access);
// Stores past the caches if the launch is large and the row fills whole cache lines.
void stream_row(VectorBuilder& builder, llvm::StoreInst& store, const RowAccess& access,
                unsigned row);

}  // namespace lanewise::cpu
