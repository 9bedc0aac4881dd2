#pragma once

// Loads and stores that a whole warp makes together, in a pattern known at compile time. The vector
// engine makes them a row at a time; see LaneOp::pick.

#include <llvm/IR/IRBuilder.h>

#include <array>

#include "widen/lane_ops.h"

namespace lanewise::cpu {

// Where one lane's value lies. A row's length is a power of two, and all of it may be read.
struct Spot {
  unsigned row = 0;
  unsigned column = 0;
  unsigned owner = 0;  // the lane whose address counts; if that is always 0, all give the same

  auto operator<=>(const Spot&) const = default;
};

using Pattern = std::array<Spot, widen::warp_size>;

Pattern make_pattern(llvm::function_ref<Spot(unsigned lane)> spot_of);

struct Matrix {
  llvm::Value* address;
  llvm::Value* row_bytes;  // 64 bits
};

llvm::Value* load_by_warp(llvm::IRBuilderBase& builder, llvm::Type* type, const Matrix& matrix,
                          const Pattern& pattern);
void store_by_warp(llvm::IRBuilderBase& builder, llvm::Value* value, const Matrix& matrix,
                   const Pattern& pattern);
// Waits for the warp's other lanes, and makes their stores visible.
// Only after a load does the checker take this to order memory.
void meet_warp(llvm::IRBuilderBase& builder, bool has_loaded = false);

// The operands of a load or a store above.
struct WarpAccess {
  explicit WarpAccess(const llvm::CallInst& call);

  llvm::Value* stored;  // null for a load
  llvm::Type* type;
  Matrix matrix;
  Pattern pattern;
};

// For the fiber engine: turns all of these into one thread's accesses and NVVM's warp operations.
void lower_warp_accesses(llvm::Module& module);

}  // namespace lanewise::cpu
