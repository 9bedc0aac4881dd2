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

  // Reads a shape such as "m16n8k16".
  bool set_shape(llvm::StringRef name);
};

// Emits the matrix products of one kernel's warps. Leaves variables that must be promoted.
class Multiplier {
 public:
  // `register_file_bits` is the size of all the processor's vector registers together.
  Multiplier(unsigned threads, unsigned register_file_bits);

  // The result's elements, in the layout of c. Each is summed in order of k, with one rounding for
  // each term, in single precision or in double.
  Values multiply(llvm::IRBuilderBase& builder, const MatrixProduct& product);

 private:
  llvm::Value* staging_memory(llvm::IRBuilderBase& builder, unsigned bytes);

  unsigned warps_;
  unsigned sums_at_once_;
  std::map<unsigned, llvm::Value*> staging_;  // by the bytes for each warp
};

}  // namespace lanewise::cpu
