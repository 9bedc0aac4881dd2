#pragma once

// Bounds the threads and iterations that run a basic block by a box: a range for each coordinate.
// Needs the launch's affine forms. The box may hold more than what runs, but never less.
//
// A coordinate is a sum of subindices, which are thread indices, block indices and loop counters.
// Under `if (x < width)` with x = 32 * blockIdx.x + threadIdx.x, there is one coordinate, x, of two
// subindices, and it ranges over [0, width).

#include "analysis/launch_forms.h"

namespace lanewise::analysis {

struct Coordinate {
  struct Subindex {
    Atom atom;
    std::int64_t extent;
    bool operator==(const Subindex&) const = default;
  };

  llvm::SmallVector<Subindex, 3> subindices;  // the least significant first
  std::int64_t begin = 0;
  std::int64_t end = 0;
  std::int64_t origin = 0;  // its value when all subindices are zero

  Affine form() const;
  std::int64_t size() const { return end - begin; }
  // The end that it has when nothing clips it.
  Wide capacity() const;
  // By how much a form grows with the coordinate, if it depends on the subindices only through it.
  Wide slope(const Affine& of) const { return of.coefficient(subindices.front().atom); }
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
