#pragma once

#include "analysis/linearization.h"
#include "analysis/shape.h"

namespace lanewise::analysis {

// The shape of every value of a function, and the divergence of its branches, over a tile of
// threads. A shape speaks of the threads that reach the value's block together.
//
//   i = blockIdx.x * 256 + threadIdx.x;     steps by 1
//   if (i < n) k = 1; else k = 2;           the branch diverges, so k varies
//
// Needs a reducible function in loop-closed form.
class Shapes {
 public:
  // Gives the shapes that do not follow from operands, such as a thread index's.
  using Rule = llvm::function_ref<std::optional<Shape>(const llvm::Instruction&, const Shapes&)>;

  // Parameters are uniform unless they are among `varying`.
  Shapes(llvm::Function& function, unsigned width, Rule rule,
         llvm::ArrayRef<llvm::Value*> varying = {});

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
