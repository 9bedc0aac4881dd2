#pragma once

#include "cpu/vectorize/emit/vector_builder.h"

namespace lanewise::cpu {

// Turn a row of structs, laid end to end in one vector, into a vector for each field, and back. The
// last struct may lack fields that are not used, and padding may follow it.
llvm::SmallVector<llvm::Value*> deinterleave(VectorBuilder& builder, llvm::Value* structs,
                                             unsigned fields);
llvm::Value* interleave(VectorBuilder& builder, llvm::ArrayRef<llvm::Value*> fields);

}  // namespace lanewise::cpu
