// One tile of a product: the library's part of it, and what comes before and after.

#include <algorithm>
#include <vector>

#include "cpu/matmul/activation.h"
#include "cpu/matmul/gemm.h"
#include "cpu/matmul/narrow.h"
#include "cpu/matmul/product.h"
#include "support/aligned_bytes.h"

namespace lanewise::cpu {
namespace {

using backend::Matrix;

// Sums of this many products of int8 are exact in a float. oneDNN's own int8 product saturates on
// processors without VNNI.
constexpr std::int64_t converted_depth = 256;

// An odd number of cache lines.
std::int64_t padded(std::int64_t floats) { return align_up(floats, 16) | 16; }

// Room for a piece of each input of a tile.
struct Panels {
  Panels(const Tile& tile, std::int64_t k) : depth(std::min(k, converted_depth)) {
    static thread_local std::vector<float> memory;  // at most 2 MB, and slow to get anew
    const std::int64_t a_floats = padded(tile.rows) * padded(depth);
    memory.resize(
        std::max<std::size_t>(memory.size(), a_floats + padded(tile.columns) * padded(depth) + 16));
    a = reinterpret_cast<float*>(align_up(reinterpret_cast<std::uintptr_t>(memory.data()), 64));
    b = a + a_floats;
  }

  std::int64_t depth;
  float* a;
  float* b;
};

template <class Input>
MatrixView<float> convert(MatrixView<Input> from, std::int64_t rows, std::int64_t columns,
                          float* to) {
  if (from.transposed) std::swap(rows, columns);
  for (std::int64_t row = 0; row < rows; ++row) {
    const Input* start = from.data + row * from.leading_dimension;
    const std::span<float> line(to + row * padded(columns), columns);
    if constexpr (std::is_same_v<Input, float>) {
      std::copy_n(start, columns, line.begin());
    } else {
      NarrowLoops<Input>::widen(start, line);
    }
  }
  return {to, padded(columns), from.transposed};
}

// Adds A B to `sums`, which are m by n, and reads B once and where it lies.
template <class Input>
void multiply_thin(ProductShape shape, MatrixView<Input> a, MatrixView<Input> b, float* sums) {
  using Loops = NarrowLoops<Input>;
  const auto [m, n, k] = shape;
  constexpr std::int64_t depth = 1024;
  std::array<float, most_thin_vectors * depth> vectors;
  for (std::int64_t done = 0; done < k; done += depth) {
    const std::int64_t count = std::min(depth, k - done);
    const auto vector = [&](std::int64_t row) { return std::span(&vectors[row * depth], count); };
    for (std::int64_t row = 0; row < m; ++row) {
      const Input* start = a.data + row * a.row_step() + done * a.column_step();
      for (std::int64_t i = 0; i < count; ++i) {
        vector(row)[i] = static_cast<float>(start[i * a.column_step()]);
      }
    }
    const Input* start = b.data + done * b.row_step();
    if (b.transposed) {
      for (std::int64_t column = 0; column < n; ++column) {
        for (std::int64_t row = 0; row < m; ++row) {
          sums[row * n + column] += Loops::dot(start + column * b.leading_dimension, vector(row));
        }
      }
      continue;
    }
    for (std::int64_t i = 0; i < count; i += 4) {
      for (std::int64_t row = 0; row < m; ++row) {
        Loops::add_rows(start + i * b.leading_dimension, b.leading_dimension,
                        vector(row).subspan(i, std::min<std::int64_t>(4, count - i)),
                        std::span(sums + row * n, n));
      }
    }
  }
}

template <class Input, class Result>
class TileProduct {
 public:
  TileProduct(const backend::Product& product, const backend::ProductArguments& arguments,
              const Tile& tile)
      : product_(product), arguments_(arguments), tile_(tile) {}

  void run() {
    if (product_.k() == 0) {
      for (std::int64_t row = 0; row < tile_.rows; ++row) {
        std::vector<Sum> zeros(columns());
        store(zeros, result_row(row));
      }
    } else if constexpr (std::is_floating_point_v<Input>) {
      run_in_place();
    } else {
      run_converted();
    }
  }

 private:
  static constexpr bool is_integer = std::is_integral_v<Result>;
  using Factor = std::conditional_t<std::is_arithmetic_v<Result>, Result, float>;
  using Sum = std::conditional_t<is_integer, std::uint32_t, Factor>;  // which wraps

  template <class T>
  T* element(T* start, const Matrix& matrix, std::int64_t row, std::int64_t column) const {
    return start + tile_.batch * matrix.batch_stride + row * matrix.row_step() +
           column * matrix.column_step();
  }
  MatrixView<Input> view(const void* start, const Matrix& matrix, std::int64_t row,
                         std::int64_t column) const {
    return {element(static_cast<const Input*>(start), matrix, row, column),
            matrix.leading_dimension, matrix.transposed};
  }
  MatrixView<Input> left(std::int64_t inner) const {
    return view(arguments_.a, product_.a, tile_.row, inner);
  }
  MatrixView<Input> right(std::int64_t inner) const {
    return view(arguments_.b, product_.b, inner, tile_.column);
  }
  Result* result_row(std::int64_t row) const {
    return element(static_cast<Result*>(arguments_.c), product_.c, tile_.row + row, tile_.column);
  }

  // Calls `use(inner, shape, a, b)` for each pair of panels.
  void for_each_panel(const auto& use) const {
    const Panels panels(tile_, product_.k());
    for (std::int64_t done = 0; done < product_.k(); done += panels.depth) {
      const std::int64_t count = std::min(panels.depth, product_.k() - done);
      use(done, ProductShape{tile_.rows, tile_.columns, count},
          convert(left(done), tile_.rows, count, panels.a),
          convert(right(done), count, tile_.columns, panels.b));
    }
  }

  // With AVX-512, oneDNN reads a small tile's inputs where they lie, and rows that are a multiple
  // of 4 KB apart evict each other from the caches.
  bool suffers_from_strides() const {
    return __builtin_cpu_supports("avx512f") && std::min(tile_.rows, tile_.columns) >= 64 &&
           std::max(tile_.rows, tile_.columns) <= largest_converted_side &&
           (product_.a.leading_dimension % 1024 == 0 || product_.b.leading_dimension % 1024 == 0);
  }

  void run_in_place() const {
    const auto multiply = [&](std::int64_t inner, ProductShape shape, auto a, auto b) {
      gemm<Input>(shape, arguments_.alpha, a, b, inner == 0 ? arguments_.beta : 1, result_row(0),
                  product_.c.leading_dimension);
    };
    if (std::is_same_v<Input, double> || !suffers_from_strides()) {
      multiply(0, {tile_.rows, tile_.columns, product_.k()}, left(0), right(0));
    } else if constexpr (std::is_same_v<Input, float>) {
      for_each_panel(multiply);
    }
    for (std::int64_t row = 0; row < tile_.rows; ++row) finish({result_row(row), columns()});
  }

  void run_converted() const {
    std::vector<Sum> sums(tile_.rows * tile_.columns);
    if constexpr (is_integer) {
      std::vector<float> part(sums.size());
      for_each_panel([&](std::int64_t, ProductShape shape, auto a, auto b) {
        gemm<float>(shape, 1, a, b, 0, part.data(), tile_.columns);
        for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += static_cast<Result>(part[i]);
      });
    } else if (tile_.rows <= most_thin_vectors) {
      multiply_thin({tile_.rows, tile_.columns, product_.k()}, left(0), right(0), sums.data());
    } else if (tile_.columns == 1) {
      multiply_thin({1, tile_.rows, product_.k()}, right(0).flipped(), left(0).flipped(),
                    sums.data());
    } else {
      for_each_panel([&](std::int64_t, ProductShape shape, auto a, auto b) {
        gemm<float>(shape, 1, a, b, 1, sums.data(), tile_.columns);
      });
    }
    for (std::int64_t row = 0; row < tile_.rows; ++row) {
      store({&sums[row * tile_.columns], columns()}, result_row(row));
    }
  }

  void store(std::span<Sum> sums, Result* results) const {
    const Sum alpha = static_cast<Factor>(arguments_.alpha);
    const Sum beta = static_cast<Factor>(arguments_.beta);
    for (Sum& sum : sums) sum *= alpha;
    if (beta != 0) {
      for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += beta * static_cast<Sum>(results[i]);
    }
    finish(sums);
    std::ranges::transform(sums, results, [](Sum sum) { return static_cast<Result>(sum); });
  }

  void finish(std::span<Sum> row) const {
    if (const auto* bias = static_cast<const Result*>(arguments_.bias)) {
      for (std::size_t i = 0; i < row.size(); ++i) {
        row[i] += static_cast<Sum>(bias[tile_.column + i]);
      }
    }
    if (product_.activation == Activation::relu) {
      for (Sum& sum : row) sum = static_cast<Factor>(sum) < 0 ? 0 : sum;
    }
    if constexpr (!is_integer) {
      if (product_.activation == Activation::gelu) apply_gelu(row);
    }
  }

  std::size_t columns() const { return tile_.columns; }

  const backend::Product& product_;
  const backend::ProductArguments& arguments_;
  const Tile& tile_;
};

}  // namespace

void multiply_tile(const backend::Product& product, const backend::ProductArguments& arguments,
                   const Tile& tile) {
  const auto run = [&]<class Input, class Result>(Input, Result) {
    TileProduct<Input, Result>(product, arguments, tile).run();
  };
  const auto run_narrow = [&](auto input, auto usual_result) {
    product.c.type == NumberType::float32 ? run(input, float{}) : run(input, usual_result);
  };
  switch (product.a.type) {
    case NumberType::float16:
      return run_narrow(Float16(0), Float16(0));
    case NumberType::bfloat16:
      return run_narrow(BFloat16(0), BFloat16(0));
    case NumberType::int8:
      return run_narrow(std::int8_t{}, std::int32_t{});
    case NumberType::float64:
      return run(double{}, double{});
    default:
      return run(float{}, float{});
  }
}

}  // namespace lanewise::cpu
