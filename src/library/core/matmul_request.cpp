#include "core/matmul_request.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/check_usage.h"
#include "support/types.h"

namespace lanewise {

std::string_view to_string(NumberType type) {
  constexpr std::array names{"float64", "float32", "tf32", "float16", "bfloat16", "int8", "int32"};
  return names.at(static_cast<std::size_t>(type));
}

std::string_view to_string(Activation activation) {
  constexpr std::array names{"none", "relu", "gelu"};
  return names.at(static_cast<std::size_t>(activation));
}

std::string_view to_string(MatrixLayout layout) {
  return layout == MatrixLayout::row_major ? "row_major" : "column_major";
}

namespace matmul {
namespace {

using backend::Matrix;
using backend::Product;
using backend::size_of;
using enum NumberType;

template <class... Values>
[[noreturn]] void fail(fmt::format_string<Values...> format, Values&&... values) {
  throw UsageError("matmul: " + fmt::format(format, std::forward<Values>(values)...));
}

// A name comes in two parts, so that nothing is formatted unless it is wrong.
std::int64_t checked(std::string_view name, std::int64_t value, std::int64_t least,
                     std::int64_t most = INT32_MAX, std::string_view matrix = "") {
  if (value >= least && value <= most) return value;
  fail("{}{} is {}, but must be from {} to {}", name, matrix, value, least, most);
}

// The first choice is the default. The others count only if `has_others`.
NumberType choose(std::string_view name, std::optional<NumberType> asked, NumberType inputs,
                  std::initializer_list<NumberType> all, bool has_others) {
  const std::span choices(all.begin(), has_others ? all.size() : 1);
  if (!asked || std::ranges::count(choices, *asked) > 0) return asked.value_or(choices.front());
  std::string listed;
  for (const NumberType choice : choices) {
    listed += fmt::format("{}{}", listed.empty() ? "" : " or ", to_string(choice));
  }
  fail("with {} matrices, {} must be {}, not {}", to_string(inputs), name, listed,
       to_string(*asked));
}

void choose_types(const Matmul& matmul, Product& product) {
  const NumberType type = matmul.type;
  if (type == tf32 || type == int32) fail("A and B cannot be {}", to_string(type));
  const bool is_narrow = size_of(type) == 2;
  const NumberType result = type == int8 ? int32 : type;
  product.a.type = product.b.type = type;
  product.c.type = choose("the result", matmul.result_type, type, {result, float32}, is_narrow);
  product.input = choose("the tensor cores' input", matmul.config.input, type,
                         {type, tf32, float16, bfloat16}, type == float32);
  product.accumulator = choose("the accumulator", matmul.config.accumulator, type,
                               {is_narrow ? float32 : result, float16}, product.c.type == float16);
  if (!matmul.use_tensor_cores && product.input != type) {
    fail("{} input needs tensor cores, which are switched off", to_string(product.input));
  }
  if (type != int8) return;
  if (matmul.activation == Activation::gelu) fail("GELU needs floating-point matrices");
  for (const double factor : {matmul.alpha, matmul.beta}) {
    if (factor == std::trunc(factor) && std::abs(factor) <= INT32_MAX) continue;
    fail("with int8 matrices, alpha and beta must be 32-bit integers, not {}", factor);
  }
}

void lay_out(Matrix& matrix, const char* name, const MatrixStorage& storage, std::int64_t rows,
             std::int64_t columns, const Matmul& matmul) {
  if (storage.transposed != (matmul.config.layout == MatrixLayout::column_major)) {
    std::swap(rows, columns);
  }
  matrix.transposed = storage.transposed;
  matrix.rows = rows;
  matrix.columns = columns;
  matrix.leading_dimension =
      checked("the leading dimension of ", storage.leading_dimension.value_or(columns), columns,
              INT32_MAX, name);
  const std::int64_t stride =
      checked("the batch stride of ",
              storage.batch_stride.value_or(rows * matrix.leading_dimension), 0, INT64_MAX, name);
  matrix.batch_stride = matmul.batches > 1 ? stride : 0;
}

__int128 elements_spanned(const Matrix& matrix, std::int64_t batches) {
  return static_cast<__int128>(batches - 1) * matrix.batch_stride +
         (matrix.rows - 1) * matrix.leading_dimension + matrix.columns;
}

// The results follow each other, or lie side by side.
void check_batches_apart(const Product& product) {
  const Matrix& c = product.c;
  if (product.batches == 1 || c.batch_stride >= elements_spanned(c, 1)) return;
  const __int128 width = static_cast<__int128>(product.batches - 1) * c.batch_stride + c.columns;
  if (c.batch_stride >= c.columns && width <= c.leading_dimension) return;
  fail("with a batch stride of {}, the batches of C overlap", c.batch_stride);
}

// Sixteen-bit numbers have no C++ type, so they may come as integers or structs.
bool can_hold(ElementType element, NumberType type) {
  using Kind = Type::Kind;
  if (element.kind == Kind::none) return true;
  if (std::cmp_not_equal(element.size, size_of(type))) return false;
  if (type == float16) return element.kind != Kind::bfloat16;
  if (type == bfloat16) return element.kind != Kind::floating;
  return element.kind == (type == int8 || type == int32 ? Kind::signed_integer : Kind::floating);
}

AnyBuffer cut(const core::DeviceState& device, const char* name, const AnyBuffer& buffer,
              NumberType type, __int128 elements) {
  if (!can_hold(buffer.element_type(), type)) {
    fail("{} holds {}, not {}", name, describe(buffer.element_type()), to_string(type));
  }
  const std::size_t held = buffer.size_bytes() / size_of(type);
  if (elements > held) fail("{} has {} elements, but needs {}", name, held, elements);
  core::check_device(device, core::Access::allocation(buffer)->device, "matrix or bias");
  const std::size_t bytes = static_cast<std::size_t>(elements) * size_of(type);
  return buffer.slice(0, bytes / buffer.element_type().size);
}

}  // namespace

bool Request::reads_result() const {
  const std::int64_t written = product.batches * product.m() * product.n();
  return beta != 0 || elements_spanned(product.c, product.batches) > written;
}

const char* Request::name_of(std::size_t operand) const {
  constexpr std::array names{"A", "B", "C", "the bias"};
  return names.at(is_restated && operand < c ? 1 - operand : operand);
}

BoundRequest check(const core::DeviceState& device, const Matmul& matmul,
                   const MatmulBuffers& given) {
  const std::int64_t m = checked("m", matmul.m, 1);
  const std::int64_t n = checked("n", matmul.n, 1);
  const std::int64_t k = checked("k", matmul.k, 1);
  Product product{.batches = checked("batches", matmul.batches, 1),
                  .has_bias = !given.bias.empty(),
                  .activation = matmul.activation,
                  .use_tensor_cores = matmul.use_tensor_cores,
                  .tile = matmul.config.tile};
  choose_types(matmul, product);
  if (matmul.c.transposed) fail("C cannot be transposed; choose the other layout");
  lay_out(product.a, "A", matmul.a, m, k, matmul);
  lay_out(product.b, "B", matmul.b, k, n, matmul);
  lay_out(product.c, "C", matmul.c, m, n, matmul);
  check_batches_apart(product);

  const auto cut_matrix = [&](const char* name, const AnyBuffer& buffer, const Matrix& matrix) {
    return cut(device, name, buffer, matrix.type, elements_spanned(matrix, product.batches));
  };
  std::vector<AnyBuffer> buffers;
  buffers.reserve(most_operands);
  buffers.push_back(cut_matrix("A", given.a, product.a));
  buffers.push_back(cut_matrix("B", given.b, product.b));
  buffers.push_back(cut_matrix("C", given.c, product.c));
  core::check_writable(device, given.c);
  if (product.has_bias) {
    buffers.push_back(cut(device, "the bias", given.bias, product.c.type, product.n()));
  }
  const bool is_restated = matmul.config.layout == MatrixLayout::column_major;
  if (is_restated) {
    std::swap(product.a, product.b);
    std::swap(buffers[a], buffers[b]);
    if (product.tile) std::ranges::reverse(*product.tile);
  }
  const Request request{product, matmul.alpha, matmul.beta, is_restated};
  check_placement(request, buffers);
  return {request, std::move(buffers)};
}

void check_placement(const Request& request, std::span<const AnyBuffer> buffers) {
  using core::end_of;
  using core::start_of;
  for (std::size_t i = 0; i < buffers.size(); ++i) {
    const std::int64_t size = size_of(i < c ? request.product.a.type : request.product.c.type);
    if (!buffers[i].empty() && core::Access::allocation(buffers[i])->array) {
      fail("{} is an array, which only textures and surfaces reach", request.name_of(i));
    }
    if (start_of(buffers[i]) % size != 0) {
      fail("{} does not start at a multiple of {} bytes", request.name_of(i), size);
    }
    if (i != c && start_of(buffers[i]) < end_of(buffers[c]) &&
        start_of(buffers[c]) < end_of(buffers[i])) {
      fail("C overlaps {}", request.name_of(i));
    }
  }
}

}  // namespace matmul
}  // namespace lanewise
