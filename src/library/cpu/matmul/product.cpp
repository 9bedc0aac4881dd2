#include "cpu/matmul/product.h"

#include <algorithm>
#include <climits>

#include "cpu/matmul/gemm.h"
#include "cpu/matmul/narrow.h"
#include "cpu/matmul/openblas.h"
#include "lanewise/dim3.h"
#include "lanewise/error.h"
#include "support/aligned_bytes.h"

namespace lanewise::cpu {
namespace {

using backend::Product;

struct Tiling {
  std::int64_t rows;
  std::int64_t columns;
};

// The order of the library's sums depends on a tile's shape, so that must not depend on the number
// of threads. Each tile reads its inputs anew, so the more there are, the larger they must be.
Tiling choose_tiling(const Product& product) {
  constexpr double least_nanoseconds_in_tile = 4000;
  constexpr std::int64_t most_tiles = 64;
  const double nanoseconds = nanoseconds_for(product);
  Tiling best{product.m(), product.n()};
  for (std::int64_t tiles = product.batches;
       tiles < most_tiles && nanoseconds >= 2 * tiles * least_nanoseconds_in_tile; tiles *= 2) {
    std::int64_t& side = best.rows >= best.columns ? best.rows : best.columns;
    if (side <= (tiles < 2 ? 16 : tiles < 4 ? 128 : tiles < 16 ? 256 : 512)) break;
    side = align_up(ceil_div(side, 2), 16);
  }
  if (backend::size_of(product.a.type) >= 4) return best;
  const auto bounded = [](std::int64_t side) {
    return ceil_div(side, ceil_div(side, largest_converted_side));
  };
  return {bounded(best.rows), bounded(best.columns)};
}

}  // namespace

backend::ProductChoice choose_product(const Product& product) try {
  const bool is_double = product.a.type == NumberType::float64;
  if (std::max({product.a.leading_dimension, product.b.leading_dimension,
                product.c.leading_dimension}) > INT_MAX) {
    return "a leading dimension is too large for BLAS";
  }
  const bool is_vector = std::min(product.m(), product.n()) == 1;
  const Tiling tile = choose_tiling(product);
  const bool is_for_openblas =
      is_double || (product.a.type == NumberType::float32 &&
                    (is_vector || openblas_is_faster({tile.rows, tile.columns, product.k()})));
  find_in_openblas("sgemv_");  // a tile at an edge may be a vector
  if (!is_double && !(is_vector && is_for_openblas)) load_onednn();
  return std::make_shared<backend::ProductCode>(
      product, MatmulPlan{.library = is_for_openblas ? "OpenBLAS" : "oneDNN"});
} catch (const DeviceError& error) {
  return std::string("a library cannot be loaded: ") + error.what();
}

double nanoseconds_for(const Product& product) {
  constexpr double operations_per_nanosecond = 64;
  constexpr double bytes_per_nanosecond = 32;
  const auto input_bytes = static_cast<double>(product.batches * backend::size_of(product.a.type)) *
                           static_cast<double>((product.m() + product.n()) * product.k());
  return std::max(product.operations() / operations_per_nanosecond,
                  input_bytes / bytes_per_nanosecond);
}

void share_tiles(const Product& product, Team& team,
                 const std::function<void(const Tile&)>& compute) {
  const Tiling tiling = choose_tiling(product);
  const std::int64_t down = ceil_div(product.m(), tiling.rows);
  const std::int64_t across = ceil_div(product.n(), tiling.columns);
  team.share(product.batches * down * across, nanoseconds_for(product), [&](std::int64_t index) {
    const std::int64_t row = index / across % down * tiling.rows;
    const std::int64_t column = index % across * tiling.columns;
    compute({index / (across * down), row, column, std::min(tiling.rows, product.m() - row),
             std::min(tiling.columns, product.n() - column)});
  });
}

void run_product(const backend::ProductCommand& command, Team& team) {
  share_tiles(command.code->product, team, [&](const Tile& tile) {
    multiply_tile(command.code->product, command.arguments, tile);
  });
}

}  // namespace lanewise::cpu
