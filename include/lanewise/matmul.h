#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lanewise/buffer.h"
#include "lanewise/export.h"

namespace lanewise {

/// `tf32` is only for TensorCoreConfig::input, and `int32` only for results and sums.
enum class NumberType { float64, float32, tf32, float16, bfloat16, int8, int32 };
/// GELU is the approximation with tanh.
enum class Activation { none, relu, gelu };
enum class MatrixLayout { row_major, column_major };

/// As jobs spell them.
LANEWISE_API std::string_view to_string(NumberType type);
LANEWISE_API std::string_view to_string(Activation activation);
LANEWISE_API std::string_view to_string(MatrixLayout layout);

/// How a batch of matrices lies in its buffer. Distances count elements, and are packed if unset.
struct MatrixStorage {
  bool transposed = false;                        ///< the buffer holds the matrix's transpose
  std::optional<std::int64_t> leading_dimension;  ///< between stored rows, or columns
  std::optional<std::int64_t> batch_stride;       ///< 0 uses one input for the whole batch
};

/// The rows and columns of the result that one block computes.
using TileShape = std::array<int, 2>;

struct TensorCoreConfig {
  /// Lets float32 inputs be rounded to `tf32`, `float16` or `bfloat16` before they are multiplied.
  std::optional<NumberType> input;
  /// `float16` lets a product of float16 matrices keep its sums in that type.
  std::optional<NumberType> accumulator;
  std::optional<TileShape> tile;
  MatrixLayout layout = MatrixLayout::row_major;  ///< of all three matrices, on every device
};

/// C = activation(alpha A B + beta C + bias), where A is m x k and B is k x n. See
/// docs/reference/matmul.md.
struct Matmul {
  std::int64_t m = 0;
  std::int64_t n = 0;
  std::int64_t k = 0;
  std::int64_t batches = 1;
  NumberType type = NumberType::float32;  ///< of A and B
  std::optional<NumberType> result_type;  ///< of C and the bias; `type`, or int32 for int8
  MatrixStorage a;
  MatrixStorage b;
  MatrixStorage c;
  double alpha = 1;
  double beta = 0;  ///< if it is 0, C is not read
  Activation activation = Activation::none;
  bool use_tensor_cores = true;  ///< where the types allow
  TensorCoreConfig config;
};

struct MatmulBuffers {
  AnyBuffer a;
  AnyBuffer b;
  AnyBuffer c;
  /// Optional. It is added to every row of a row-major C, or every column of a column-major one.
  AnyBuffer bias;
};

/// How a device computes a matrix product.
struct MatmulPlan {
  std::string library;  ///< "cuBLASLt", "oneDNN", or "Lanewise" for its own kernel
  bool uses_tensor_cores = false;
  std::optional<TileShape> tile;     ///< if it is known
  std::vector<std::string> remarks;  ///< what was asked for and ignored, and why
  double float_operations = 0;       ///< two for each multiplication
};

}  // namespace lanewise
