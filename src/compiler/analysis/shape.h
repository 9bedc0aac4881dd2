#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>
#include <llvm/IR/Instruction.h>

#include <cstdint>
#include <optional>

namespace lanewise::analysis {

// How a value changes from one thread to its neighbour along one axis.
struct Stride {
  std::optional<std::int64_t> step = 0;  // nothing if it varies freely; in bytes for a pointer
  // False if the step holds only in the low 32 bits, as after widening an index that may wrap.
  bool exact = true;

  static Stride varying() { return {std::nullopt, false}; }
  bool is_uniform() const { return exact && step == 0; }
  bool operator==(const Stride&) const = default;
};

// How a value differs over a tile of threads: along each row (x), and from row to row (y).
struct Shape {
  Stride x, y;
  unsigned zeros = 0;  // low bits known to be zero in each row's first thread, if x is exact

  static Shape varying() { return {Stride::varying(), Stride::varying()}; }
  bool is_uniform() const { return x.is_uniform() && y.is_uniform(); }
  bool operator==(const Shape&) const = default;
};

// The most that is true of a value that has either shape.
Shape either(const Shape& a, const Shape& b);

// The shape of the result of any instruction but a phi, in rows of `width` threads.
Shape result_shape(const llvm::Instruction& instruction, unsigned width,
                   llvm::function_ref<Shape(const llvm::Value*)> shape_of);

}  // namespace lanewise::analysis
