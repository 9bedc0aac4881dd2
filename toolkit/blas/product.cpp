#include "blas/product.h"

#include <fmt/format.h>

namespace lanewise::blas {
namespace {

// Complex products are only cut up as if they were of doubles.
NumberType number_type(cudaDataType type) {
  switch (type) {
    case CUDA_R_32F:
      return NumberType::float32;
    case CUDA_R_16F:
      return NumberType::float16;
    case CUDA_R_16BF:
      return NumberType::bfloat16;
    case CUDA_R_8I:
      return NumberType::int8;
    case CUDA_R_32I:
      return NumberType::int32;
    default:
      return NumberType::float64;
  }
}

// What is multiplied has `rows` and `columns`. Read as row-major, its storage is the transpose.
backend::Matrix transpose(const Matrices& given, int64_t rows, int64_t columns) {
  const bool is_plain = given.op == CUBLAS_OP_N;
  return {number_type(given.arrays.type), !is_plain, is_plain ? columns : rows,
          is_plain ? rows : columns, given.ld};
}

DoubleComplex read(const void* address, cudaDataType type) {
  return with_any_type(type, [&]<class T> {
    return DoubleComplex(static_cast<Wide<T>>(*static_cast<const T*>(address)));
  });
}

}  // namespace

Factor::Factor(const Call& call, const void* address, cudaDataType type) : type_(type) {
  require(address != nullptr);
  if (call.has_device_scalars) {
    call.check_array("a scalar", address_ = address, 1, size_of(type));
  } else {
    value_ = read(address, type);
  }
}

DoubleComplex Factor::get() const { return address_ ? read(address_, type_) : value_; }

Product::Product(Size m, Size n, Size k, Size batches, const Matrices& a, const Matrices& b)
    : a_(a),
      b_(b),
      transposed_{transpose(b, k, n), transpose(a, m, k), {.rows = n, .columns = m}, batches} {}

// The CPU sums in float whatever narrower arithmetic is allowed.
cudaDataType Product::scale_type(cudaDataType a, cudaDataType b, cudaDataType c,
                                 cublasComputeType_t compute) {
  const auto is = [&](auto... types) { return ((a == types) || ...); };
  if (a == b) {
    switch (compute) {
      case CUBLAS_COMPUTE_16F:
      case CUBLAS_COMPUTE_16F_PEDANTIC:
        if (is(CUDA_R_16F) && c == a) return a;
        break;
      case CUBLAS_COMPUTE_32I:
      case CUBLAS_COMPUTE_32I_PEDANTIC:
        if (is(CUDA_R_8I) && c == CUDA_R_32I) return c;
        break;
      case CUBLAS_COMPUTE_64F:
      case CUBLAS_COMPUTE_64F_PEDANTIC:
        if (is(CUDA_R_64F, CUDA_C_64F) && c == a) return a;
        break;
      default:
        if (is(CUDA_C_32F) && c == a) return a;
        if (is(CUDA_R_16F, CUDA_R_16BF) && c == a) return CUDA_R_32F;
        if (is(CUDA_R_32F, CUDA_R_16F, CUDA_R_16BF, CUDA_R_8I) && c == CUDA_R_32F) return c;
    }
  }
  lack(fmt::format("a product of the types {} and {} into {} with the computation {}", int{a},
                   int{b}, int{c}, int{compute}));
}

void Product::check_inputs(Call& call) const {
  const auto check = [&](const char* name, const Matrices& given, const backend::Matrix& stored) {
    const int64_t span = span_of(stored.columns, stored.rows, given.ld);
    if (transposed_.operations() != 0) call.check(name, given.arrays, span, transposed_.batches);
  };
  check("A", a_, transposed_.b);
  check("B", b_, transposed_.a);
}

void Product::share_blocks(Team& team, const std::function<void(const Block&)>& use) const {
  if (transposed_.m() == 0 || transposed_.n() == 0) return;
  cpu::share_tiles(transposed_, team, [&](const cpu::Tile& tile) {
    use({tile.batch, tile.column, tile.row, tile.columns, tile.rows});
  });
}

void Product::compute(const Block& block, const Destination& to) const {
  backend::Product part = transposed_;
  // As in BLAS, the inputs then need not hold numbers.
  if (to.alpha == 0.0) part.a.rows = part.a.columns = 0;
  const bool reads = part.k() != 0;
  const void* a =
      reads ? a_.arrays.address(block.batch, block.row * part.b.column_step()) : nullptr;
  const void* b =
      reads ? b_.arrays.address(block.batch, block.column * part.a.row_step()) : nullptr;
  if (to.type == CUDA_C_32F || to.type == CUDA_C_64F) {
    return with_type<Complex, DoubleComplex>(to.type, [&]<class T> {
      cpu::blas<"?gemm", T>(a_.op, b_.op, Size(block.rows), Size(block.columns), Size(part.k()),
                            T(to.alpha), a, a_.ld, b, b_.ld, T(to.beta), to.corner, Size(to.ld));
    });
  }
  part.c.type = number_type(to.type);
  part.c.leading_dimension = to.ld;
  part.activation = to.activation;
  cpu::multiply_tile(part, {b, a, to.corner, to.bias, to.alpha.real(), to.beta.real()},
                     {0, 0, 0, block.columns, block.rows});
}

}  // namespace lanewise::blas
