#pragma once

// The digits for which a block runs, as a box. The test `x < width` on x = 32 * blockIdx.x +
// threadIdx.x makes one coordinate of those two digits, and sets its end.

#include "analysis/launch_forms.h"

namespace lanewise::analysis {

struct Coordinate {
  struct Digit {
    Atom atom;
    std::int64_t extent;
    bool operator==(const Digit&) const = default;
  };

  llvm::SmallVector<Digit, 3> digits;  // the least significant first
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::int64_t origin = 0;  // its value when all digits are zero

  Affine form() const;
  std::int64_t size() const { return end - begin; }
  // The end that it has when nothing clips it.
  Wide capacity() const;
  // By how much a form grows with the coordinate, if it depends on the digits only through it.
  Wide slope(const Affine& of) const { return of.coefficient(digits.front().atom); }
};

struct Box {
  llvm::SmallVector<Coordinate, 2> coordinates;

  Facts facts() const;
  double volume() const;
};

// The loops around a block, the outermost first.
llvm::SmallVector<const llvm::Loop*, 2> loops_around(const KernelSummary& kernel,
                                                     const llvm::BasicBlock* block);

// A box that holds all the thread indices and iterations of `loops` for which the facts are true.
// Loops with no bound are left out.
Box find_box(const LaunchForms& launch, llvm::ArrayRef<const llvm::Loop*> loops,
             const Facts& facts);

}  // namespace lanewise::analysis
