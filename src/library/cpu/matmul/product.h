#pragma once

// Matrix products. Our threads share out tiles of the result, and each calls a library alone, so
// that starts no threads that could compete with ours or be missing after a fork.

#include "backend/product.h"
#include "cpu/threads/team.h"

namespace lanewise::cpu {

backend::ProductChoice choose_product(const backend::Product& product);

// A part of one result of the batch.
struct Tile {
  std::int64_t batch;
  std::int64_t row;
  std::int64_t column;
  std::int64_t rows;
  std::int64_t columns;
};

// On one thread.
LANEWISE_API double nanoseconds_for(const backend::Product& product);
// Calls `compute` for tiles that cover the results.
LANEWISE_API void share_tiles(const backend::Product& product, Team& team,
                              const std::function<void(const Tile&)>& compute);
// Computes one on this thread, bias and activation included.
LANEWISE_API void multiply_tile(const backend::Product& product,
                                const backend::ProductArguments& arguments, const Tile& tile);

void run_product(const backend::ProductCommand& command, Team& team);

}  // namespace lanewise::cpu
