#pragma once

#include "cpu/vectorize/emit/vector_builder.h"

namespace lanewise::cpu {

using LaneBody = llvm::function_ref<llvm::Value*(llvm::ArrayRef<llvm::Value*> operands)>;

// Emits a loop over the numbers of the `lanes`, in rising order.
void for_each_set_bit(VectorBuilder& builder, llvm::Value* lanes,
                      llvm::function_ref<void(llvm::Value*)> body);

// Emits `body` for each of a row's `lanes` in rising order, with that lane's values of `operands`.
// Returns the results as a vector of `result`, or null if that is void. This is the way out for
// whatever has no vector form.
llvm::Value* for_each_lane(VectorBuilder& builder, unsigned row, llvm::Value* lanes,
                           llvm::ArrayRef<llvm::Value*> operands, llvm::Type* result, LaneBody body,
                           bool unroll);

// Emits `body` for each lane in turn, with that lane's elements of a row's vectors.
void for_each_element(VectorBuilder& builder, llvm::ArrayRef<llvm::Value*> vectors,
                      llvm::function_ref<void(llvm::ArrayRef<llvm::Value*>)> body);

// One lane's address, computed from its indices so that no vector of pointers is needed.
llvm::Value* address_in_lane(VectorBuilder& builder, llvm::Value* pointer, unsigned row,
                             llvm::Value* lane);

// Runs a copy of the instruction in each of a row's `lanes`.
llvm::Value* repeat_per_lane(VectorBuilder& builder, llvm::Instruction& instruction, unsigned row,
                             llvm::Value* lanes);

}  // namespace lanewise::cpu
