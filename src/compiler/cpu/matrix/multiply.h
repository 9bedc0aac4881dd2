#pragma once

#include "cpu/matrix/fragment.h"

namespace lanewise::cpu {

// a * b + c, where a has m rows and k columns, and b has n columns.
struct MatrixProduct {
  unsigned m = 0;
  unsigned n = 0;
  unsigned k = 0;
  Fragment a;
  Fragment b;
  Fragment c;
  Element result;
  bool saturates = false;  // for integers
  bool uses_xor = false;   // for bits, in place of their product; factors must not be staged

  // Reads a shape such as "m16n8k16".
  bool set_shape(llvm::StringRef name);
};

// A factor that the warp has written to memory. Its lines are the rows of a, or the columns of b.
struct StagedFactor {
  llvm::Value* memory;  // of all warps
  unsigned bytes;       // for each warp
  Matrix matrix;
  bool by_line;  // each line is a row in memory
};

// Emits the matrix products of one kernel's warps. Leaves variables that must be promoted.
class Multiplier {
 public:
  // `register_file_bits` is the size of all the processor's vector registers together.
  Multiplier(unsigned threads, unsigned register_file_bits);

  // The result's elements, in the layout of c. Each is summed in order of k, with one rounding for
  // each term, in single precision or in double. Stages the factors that are not given.
  Values multiply(llvm::IRBuilderBase& builder, const MatrixProduct& product,
                  const StagedFactor* a = nullptr, const StagedFactor* b = nullptr);

  // Asks for the elements one by one, so that each needs a register only briefly. A factor that
  // `lasts` gets memory of its own; any other must be released within its basic block.
  StagedFactor stage(llvm::IRBuilderBase& builder, bool is_a, const Fragment& factor,
                     llvm::function_ref<llvm::Value*(unsigned)> element_at, bool lasts = false);
  void release(const StagedFactor& factor) { spare_[factor.bytes].push_back(factor.memory); }

 private:
  Values count_differences(llvm::IRBuilderBase& builder, MatrixProduct product);

  unsigned warps_;
  unsigned sums_at_once_;
  std::map<unsigned, Values> spare_;  // memory, by the bytes for each warp
};

}  // namespace lanewise::cpu
