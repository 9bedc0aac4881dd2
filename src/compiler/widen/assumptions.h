#pragma once

#include <llvm/IR/IRBuilder.h>

#include "analysis/shapes.h"
#include "widen/lane_ops.h"

namespace lanewise::widen {

// Something about an instruction that is true of nearly every tile, is cheap to check, and makes
// its shape simpler: that `i < n` is the same in all lanes, that a clamp clamps none, or that
// `i / width` is one number.
struct Assumption {
  // What the check reads. These must be available where it is emitted.
  llvm::SmallVector<llvm::Value*, 3> inputs;
  // Emits the uniform check, and returns it with what then replaces the instruction.
  std::function<std::pair<llvm::Value*, llvm::Value*>(llvm::IRBuilderBase&)> emit;
};

// Whether integer arithmetic makes an address of the value.
bool leads_to_address(const llvm::Value& value, unsigned depth = 0);

// How readily a test of a small index is taken to part the lanes by design, and so not assumed
// away.
enum class Splits { never, seldom, often };

std::optional<Assumption> find_assumption(llvm::Instruction& instruction,
                                          const analysis::Shapes& shapes, const Tile& tile,
                                          bool small_buffers, Splits splits);

// That a neighbouring row or plane, which all lanes test alike, is there to be loaded.
std::optional<Assumption> assume_row_in_range(llvm::Instruction& instruction,
                                              const analysis::Shapes& shapes);

}  // namespace lanewise::widen
