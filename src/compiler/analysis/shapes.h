#pragma once

#include "analysis/linearization.h"
#include "analysis/shape.h"

namespace lanewise::analysis {

// The shape of every value of a function, and the divergence of its branches, over a tile of
// threads. A shape speaks of the threads that reach the value's block together.
//
// Needs a reducible function in loop-closed form, with conditional branches and no switches.
class Shapes {
 public:
  // Gives the shapes that do not follow from operands, such as a thread index's.
  using Rule = llvm::function_ref<std::optional<Shape>(const llvm::Instruction&, const Shapes&)>;

  Shapes(llvm::Function& function, unsigned width, Rule rule);

  // An instruction made after the analysis counts as varying.
  Shape of(const llvm::Value* value) const;
  const Linearization& flow() const { return flow_; }

 private:
  bool update(const llvm::Instruction& instruction, Rule rule);
  Shape merge(const llvm::PHINode& phi) const;

  unsigned width_;
  Linearization flow_;
  llvm::DenseMap<const llvm::Value*, Shape> shapes_;
};

}  // namespace lanewise::analysis
