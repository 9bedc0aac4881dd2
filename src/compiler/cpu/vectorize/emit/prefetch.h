#pragma once

#include "cpu/vectorize/emit/row_access.h"

// A processor's own prefetcher loses track of blocks that touch many rows, that pause between loads
// for barriers, or that jump with a grid-stride loop. These fetch what later blocks or iterations
// will want.

namespace lanewise::cpu {

// Chooses the accesses, one for each stream, and the distance. Needs one thread's whole code.
void mark_prefetches(llvm::Function& thread, VectorJob& job);

// If the access is a chosen one, these fetch ahead of the row that starts there, or of all rows.
void prefetch_ahead(VectorBuilder& builder, const RowAccess& access, llvm::Value* start);
void prefetch_rows(VectorBuilder& builder, const RowAccess& access);

}  // namespace lanewise::cpu
