#pragma once

#include "cpu/vectorize/emit/row_access.h"

namespace lanewise::cpu {

// A load such as `a[x / 2]`, in which neighbouring lanes share an element, as where an image or a
// grid is refined. Every second lane then reads a contiguous run, wherever the row starts.
struct RepeatedLoad {
  static std::optional<RepeatedLoad> find(llvm::Instruction& access, const analysis::Shapes& shapes,
                                          widen::AddressSums& sums);

  // Needs all lanes active. `otherwise` serves a row in which `x` is negative or wraps.
  llvm::Value* emit(VectorBuilder& builder, const RowAccess& access, unsigned row,
                    llvm::function_ref<llvm::Value*()> otherwise) const;

  llvm::Value* dividend;
  unsigned repeats;
};

}  // namespace lanewise::cpu
