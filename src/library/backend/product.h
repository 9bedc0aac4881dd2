#pragma once

// A matrix product as back ends see it: checked, row-major, and with every default filled in.

#include <compare>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <variant>

#include "lanewise/matmul.h"

namespace lanewise::backend {

constexpr std::int64_t size_of(NumberType type) {
  constexpr std::array sizes{8, 4, 4, 2, 2, 1, 4};
  return sizes.at(static_cast<std::size_t>(type));
}

struct Matrix {
  NumberType type = NumberType::float32;
  bool transposed = false;
  std::int64_t rows = 0;  // as it is stored
  std::int64_t columns = 0;
  std::int64_t leading_dimension = 0;
  std::int64_t batch_stride = 0;

  // The distances between the rows, and the columns, of the matrix that is multiplied.
  std::int64_t row_step() const { return transposed ? 1 : leading_dimension; }
  std::int64_t column_step() const { return transposed ? leading_dimension : 1; }

  auto operator<=>(const Matrix&) const = default;
  void serialize(auto& archive) {
    archive(type, transposed, rows, columns, leading_dimension, batch_stride);
  }
};

// All that the choice of an algorithm depends on.
struct Product {
  Matrix a, b, c;
  std::int64_t batches = 1;
  bool has_bias = false;
  Activation activation = Activation::none;
  bool use_tensor_cores = true;
  NumberType input = NumberType::float32;
  NumberType accumulator = NumberType::float32;
  std::optional<TileShape> tile;
  std::array<std::uint32_t, 4> alignments{};  // of every batch of a, b, c and the bias; at most 16

  std::int64_t m() const { return c.rows; }
  std::int64_t n() const { return c.columns; }
  std::int64_t k() const { return a.transposed ? a.rows : a.columns; }
  double operations() const { return 2.0 * batches * m() * n() * k(); }

  auto operator<=>(const Product&) const = default;
  void serialize(auto& archive) {
    archive(a, b, c, batches, has_bias, activation, use_tensor_cores, input, accumulator, tile,
            alignments);
  }
};

// A library's algorithm for one product. A back end derives from it.
struct ProductCode {
  ProductCode(const Product& product, MatmulPlan plan) : product(product), plan(std::move(plan)) {}
  virtual ~ProductCode() = default;

  Product product;
  MatmulPlan plan;
};

// The code, or else why the device's library cannot compute the product.
using ProductChoice = std::variant<std::shared_ptr<const ProductCode>, std::string>;

struct ProductArguments {
  const void* a = nullptr;
  const void* b = nullptr;
  void* c = nullptr;
  const void* bias = nullptr;
  double alpha = 1;
  double beta = 0;

  bool operator==(const ProductArguments&) const = default;
};

struct ProductCommand {
  std::shared_ptr<const ProductCode> code;
  ProductArguments arguments;

  bool operator==(const ProductCommand&) const = default;
};

}  // namespace lanewise::backend
