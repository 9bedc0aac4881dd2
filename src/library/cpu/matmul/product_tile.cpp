#include "cpu/matmul/product_tile.h"

#include <sleef.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <new>
#include <vector>

#include "support/aligned_bytes.h"
#include "support/narrow_floats.h"

namespace lanewise::cpu {
namespace {

using backend::Matrix;

// Sums of this many products of int8 are exact in a float. oneDNN's own int8 product saturates on
// processors without VNNI.
constexpr std::int64_t converted_depth = 256;

// A row-major matrix of floats, or the transpose of one.
struct Floats {
  const float* data;
  std::int64_t leading_dimension;
  bool transposed;
};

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

void apply_gelu(std::span<float> values) {
  constexpr std::size_t width = sizeof(__m128) / sizeof(float);
  const auto apply = [](float* some, std::size_t count) {
    __m128 x{};
    std::memcpy(&x, some, count * sizeof(float));
    x /= 1.0F + Sleef_expf4_u10(-1.5957691216057308F * (x + 0.044715F * x * x * x));
    std::memcpy(some, &x, count * sizeof(float));
  };
  std::size_t done = 0;
  for (; done + width <= values.size(); done += width) apply(&values[done], width);
  if (done < values.size()) apply(&values[done], values.size() - done);
}

template <class Input, class Result>
class TileProduct {
 public:
  TileProduct(const OneDnn& library, const backend::Product& product,
              const backend::ProductArguments& arguments, const Tile& tile)
      : library_(library), product_(product), arguments_(arguments), tile_(tile) {}

  void run() {
    if constexpr (std::is_same_v<Input, float>) {
      run_in_place();
    } else {
      run_converted();
    }
  }

 private:
  static constexpr bool is_integer = std::is_integral_v<Result>;
  using Factor = std::conditional_t<is_integer, Result, float>;
  using Sum = std::conditional_t<is_integer, std::uint32_t, float>;  // which wraps

  template <class T>
  T* element(T* start, const Matrix& matrix, std::int64_t row, std::int64_t column) const {
    return start + tile_.batch * matrix.batch_stride + row * matrix.row_step() +
           column * matrix.column_step();
  }
  const Input* left(std::int64_t inner) const {
    return element(static_cast<const Input*>(arguments_.a), product_.a, tile_.row, inner);
  }
  const Input* right(std::int64_t inner) const {
    return element(static_cast<const Input*>(arguments_.b), product_.b, inner, tile_.column);
  }
  Result* result_row(std::int64_t row) const {
    return element(static_cast<Result*>(arguments_.c), product_.c, tile_.row + row, tile_.column);
  }

  void multiply(Floats a, Floats b, std::int64_t depth, float alpha, float beta, float* c,
                std::int64_t ldc) const {
    const auto letter = [](const Floats& matrix) { return matrix.transposed ? 'T' : 'N'; };
    const int status =
        library_.sgemm(letter(a), letter(b), tile_.rows, tile_.columns, depth, alpha, a.data,
                       a.leading_dimension, b.data, b.leading_dimension, beta, c, ldc);
    // The arguments have been checked.
    if (status != 0) throw std::bad_alloc();
  }

  // The library reads a small tile's inputs where they lie, and rows that are a multiple of 4 KB
  // apart evict each other from the caches.
  bool suffers_from_strides() const {
    return std::min(tile_.rows, tile_.columns) >= 64 &&
           std::max(tile_.rows, tile_.columns) <= largest_converted_side &&
           (product_.a.leading_dimension % 1024 == 0 || product_.b.leading_dimension % 1024 == 0);
  }

  void run_in_place() const {
    const auto view = [](const float* data, const Matrix& matrix) {
      return Floats{data, matrix.leading_dimension, matrix.transposed};
    };
    if (suffers_from_strides()) {
      const Panels panels(tile_, product_.k());
      for (std::int64_t done = 0; done < product_.k(); done += panels.depth) {
        const std::int64_t count = std::min(panels.depth, product_.k() - done);
        multiply(convert(left(done), product_.a, tile_.rows, count, panels.a),
                 convert(right(done), product_.b, count, tile_.columns, panels.b), count,
                 arguments_.alpha, done == 0 ? arguments_.beta : 1, result_row(0),
                 product_.c.leading_dimension);
      }
    } else {
      multiply(view(left(0), product_.a), view(right(0), product_.b), product_.k(),
               arguments_.alpha, arguments_.beta, result_row(0), product_.c.leading_dimension);
    }
    for (std::int64_t row = 0; row < tile_.rows; ++row) finish({result_row(row), columns()});
  }

  void run_converted() const {
    const Panels panels(tile_, product_.k());
    const std::int64_t depth = panels.depth;
    std::vector<Sum> sums(tile_.rows * tile_.columns);
    std::vector<float> part(is_integer ? sums.size() : 0);
    for (std::int64_t done = 0; done < product_.k(); done += depth) {
      const std::int64_t count = std::min(depth, product_.k() - done);
      const Floats x = convert(left(done), product_.a, tile_.rows, count, panels.a);
      const Floats y = convert(right(done), product_.b, count, tile_.columns, panels.b);
      if constexpr (is_integer) {
        multiply(x, y, count, 1, 0, part.data(), tile_.columns);
        for (std::size_t i = 0; i < sums.size(); ++i) sums[i] += static_cast<Result>(part[i]);
      } else {
        multiply(x, y, count, 1, 1, sums.data(), tile_.columns);
      }
    }
    for (std::int64_t row = 0; row < tile_.rows; ++row) {
      store({&sums[row * tile_.columns], columns()}, result_row(row));
    }
  }

  static Floats convert(const Input* from, const Matrix& matrix, std::int64_t rows,
                        std::int64_t columns, float* to) {
    if (matrix.transposed) std::swap(rows, columns);
    for (std::int64_t row = 0; row < rows; ++row) {
      std::ranges::transform(std::span(from + row * matrix.leading_dimension, columns),
                             to + row * padded(columns),
                             [](Input x) { return static_cast<float>(x); });
    }
    return {to, padded(columns), matrix.transposed};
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

  const OneDnn& library_;
  const backend::Product& product_;
  const backend::ProductArguments& arguments_;
  const Tile& tile_;
};

}  // namespace

void multiply_tile(const OneDnn& library, const backend::Product& product,
                   const backend::ProductArguments& arguments, const Tile& tile) {
  const auto run = [&]<class Input, class Result>(Input, Result) {
    TileProduct<Input, Result>(library, product, arguments, tile).run();
  };
  const auto run_narrow = [&](auto input) {
    product.c.type == NumberType::float32 ? run(input, float{}) : run(input, input);
  };
  switch (product.a.type) {
    case NumberType::float16:
      return run_narrow(Float16(0));
    case NumberType::bfloat16:
      return run_narrow(BFloat16(0));
    case NumberType::int8:
      return run(std::int8_t{}, std::int32_t{});
    default:
      return run(float{}, float{});
  }
}

}  // namespace lanewise::cpu
