#pragma once

// How a matrix is shared out among the registers of a warp's lanes.

#include <optional>
#include <vector>

#include "cpu/matrix/warp_access.h"

namespace lanewise::cpu {

using Values = llvm::SmallVector<llvm::Value*, 16>;

// The type of a matrix's elements.
struct Element {
  llvm::Type* type;
  bool is_signed = false;
  bool is_tf32 = false;

  // By PTX's name for it, such as "bf16".
  static std::optional<Element> named(llvm::LLVMContext& context, llvm::StringRef name);

  unsigned bits() const { return type->getScalarSizeInBits(); }
  unsigned per_register() const { return std::max(1U, 32 / bits()); }
};

// For each of a thread's elements, its place in the matrix in every lane.
using Layout = std::vector<Pattern>;

// Row after row, 32 elements at a time.
Layout linear_layout(unsigned rows, unsigned columns);
// The layout of mma.sync: four lanes share a row, and each has `run` elements side by side.
Layout striped_layout(unsigned rows, unsigned columns, unsigned run);
Layout transposed(Layout layout);

struct Fragment {
  Element element;
  Layout layout;
  Values values;  // one for each pattern of the layout; any more are ignored
};

// Registers are integers or vectors, with their first element in the lowest bits.
Values unpack(llvm::IRBuilderBase& builder, llvm::ArrayRef<llvm::Value*> registers,
              const Element& element);
// Gives integers.
Values pack(llvm::IRBuilderBase& builder, llvm::ArrayRef<llvm::Value*> values,
            const Element& element);

}  // namespace lanewise::cpu
