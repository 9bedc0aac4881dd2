#pragma once

// From an element's number back to the thread, and the loop iterations, that a map's code expects.

#include "fusion/emit/emission.h"

namespace lanewise::fusion {

struct Element {
  llvm::Value* number = nullptr;
  analysis::Interval range;  // holds the number
  // If the pitch is not zero, the number is row * pitch + column, with column < pitch.
  std::int64_t pitch = 0;
  llvm::Value* row = nullptr;
  llvm::Value* column = nullptr;
  const analysis::Elements* within = nullptr;  // if set, it is proved to be one of these
};

// Only the number is right unless the node's space needs coordinates.
struct PlacedElement {
  llvm::Value* number;
  llvm::SmallVector<llvm::Value*, 3> coordinates;  // by axis
  llvm::SmallMapVector<analysis::Atom, llvm::Value*, 8> subindices;
  llvm::SmallVector<llvm::Value*, analysis::register_count> registers;

  llvm::Value* subindex(llvm::IRBuilderBase& builder, analysis::Atom atom) const {
    return subindices.contains(atom) ? subindices.lookup(atom) : builder.getInt32(0);
  }
};

// Emits `body` under the condition that the element is one of the node's.
void place_element(Emission& emission, const Node& node, const Element& element,
                   llvm::function_ref<void(const PlacedElement&)> body);

}  // namespace lanewise::fusion
