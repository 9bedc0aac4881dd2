#pragma once

#include "cpu/vectorize/emit/row_access.h"

// Whole-vector accesses and shuffles in place of gathers and scatters: for the fields of structs,
// and for the columns of a square tile. Each returns whether it has taken care of the access.

namespace lanewise::cpu {

bool load_wide(VectorBuilder& builder, llvm::LoadInst& load, const RowAccess& access);
bool store_wide(VectorBuilder& builder, llvm::StoreInst& store, const RowAccess& access);

}  // namespace lanewise::cpu
