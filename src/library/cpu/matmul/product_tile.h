#pragma once

#include "backend/product.h"
#include "cpu/matmul/onednn.h"

namespace lanewise::cpu {

// A part of one result of the batch.
struct Tile {
  std::int64_t batch;
  std::int64_t row;
  std::int64_t column;
  std::int64_t rows;
  std::int64_t columns;
};

// Inputs that are not float32 are converted piece by piece, in tiles no larger than this.
inline constexpr std::int64_t largest_converted_side = 512;

// Computes a tile on this thread, bias and activation included. Throws only std::bad_alloc.
void multiply_tile(const OneDnn& library, const backend::Product& product,
                   const backend::ProductArguments& arguments, const Tile& tile);

}  // namespace lanewise::cpu
