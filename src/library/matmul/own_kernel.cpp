#include "matmul/own_kernel.h"

#include <fmt/format.h>

#include <algorithm>

#include "lanewise/program.h"

namespace lanewise::matmul {
namespace {

// The kernel's parameters.
struct Packed {
  backend::ProductArguments arguments;
  std::int64_t m, n, k, batches;
  std::int64_t lda, ldb, ldc;
  std::int64_t stride_a, stride_b, stride_c;
};

// A block computes a 64 x 64 tile, and each thread 4 x 4 elements of it that are 16 apart.
constexpr std::string_view source = R"(
#include <cuda_bf16.h>
#include <cuda_fp16.h>

constexpr int side = 64, depth = 32;

// Reads the matrix's element (outer, inner) into tile[inner][outer], in the order of memory.
template <bool inner_is_contiguous>
__device__ void load(SUM (*tile)[side + 1], const INPUT* matrix, long step, int outers, int inners) {
  for (int i = threadIdx.y * 16 + threadIdx.x; i < side * depth; i += 256) {
    const int outer = inner_is_contiguous ? i / depth : i % side;
    const int inner = inner_is_contiguous ? i % depth : i / side;
    const long at = inner_is_contiguous ? outer * step + inner : inner * step + outer;
    tile[inner][outer] = outer < outers && inner < inners ? SUM(matrix[at]) : SUM(0);
  }
}

template <class T>
__device__ T activate(T x) {
  if constexpr (ACTIVATION == 1) return FACTOR(x) < 0 ? T(0) : x;
  if constexpr (ACTIVATION == 2) {
    return x / (1 + exp(T(-1.5957691216057308) * (x + T(0.044715) * x * x * x)));
  }
  return x;
}

__global__ void matmul(const INPUT* a, const INPUT* b, RESULT* c, const RESULT* bias, double alpha,
                       double beta, long m, long n, long k, long batches, long lda, long ldb,
                       long ldc, long stride_a, long stride_b, long stride_c) {
  __shared__ SUM left[depth][side + 1], right[depth][side + 1];
  const long first_column = long(blockIdx.x) * side;
  const int columns = min(n - first_column, long(side));
  for (long batch = blockIdx.z; batch < batches; batch += gridDim.z) {
    for (long first_row = blockIdx.y * side; first_row < m; first_row += gridDim.y * side) {
      const int rows = min(m - first_row, long(side));
      SUM sums[4][4] = {};
      for (long at = 0; at < k; at += depth) {
        const int inners = min(k - at, long(depth));
        load<!TRANSPOSE_A>(
            left, a + batch * stride_a + (TRANSPOSE_A ? at * lda + first_row : first_row * lda + at),
            lda, rows, inners);
        load<TRANSPOSE_B>(right,
                          b + batch * stride_b +
                              (TRANSPOSE_B ? first_column * ldb + at : at * ldb + first_column),
                          ldb, columns, inners);
        __syncthreads();
        for (int inner = 0; inner < depth; ++inner) {
#pragma unroll
          for (int i = 0; i < 16; ++i) {
            sums[i / 4][i % 4] +=
                left[inner][threadIdx.y + i / 4 * 16] * right[inner][threadIdx.x + i % 4 * 16];
          }
        }
        __syncthreads();
      }
#pragma unroll
      for (int i = 0; i < 16; ++i) {
        const int row = threadIdx.y + i / 4 * 16, column = threadIdx.x + i % 4 * 16;
        if (row >= rows || column >= columns) continue;
        RESULT& result = c[batch * stride_c + (first_row + row) * ldc + first_column + column];
        SUM x = SUM(FACTOR(alpha)) * sums[i / 4][i % 4];
        if (beta != 0) x += SUM(FACTOR(beta)) * SUM(result);
        if (bias) x += SUM(bias[first_column + column]);
        result = RESULT(activate(x));
      }
    }
  }
}
)";

}  // namespace

std::vector<std::string> own_kernel_options(const backend::Product& product) {
  constexpr std::array names{"double", "float", "", "half", "nv_bfloat16", "signed char", "int"};
  const auto name = [&](NumberType type) { return names.at(static_cast<std::size_t>(type)); };
  const char* factor = backend::size_of(product.c.type) == 2 ? "float" : name(product.c.type);
  // Unsigned sums wrap, as the libraries' do.
  const char* sum = product.c.type == NumberType::int32 ? "unsigned" : factor;
  return {fmt::format("-DINPUT={}", name(product.a.type)),
          fmt::format("-DRESULT={}", name(product.c.type)),
          fmt::format("-DFACTOR={}", factor),
          fmt::format("-DSUM={}", sum),
          fmt::format("-DTRANSPOSE_A={}", product.a.transposed),
          fmt::format("-DTRANSPOSE_B={}", product.b.transposed),
          fmt::format("-DACTIVATION={}", static_cast<int>(product.activation))};
}

Kernel compile_own_kernel(core::DeviceState& device, const std::vector<std::string>& options) {
  return device.handle().compile(source, {.flags = options}).kernel("matmul");
}

LaunchConfig own_kernel_config(const backend::Product& product) {
  const auto bounded = [](std::int64_t blocks) { return std::min<std::int64_t>(blocks, 65535); };
  const auto [rows, columns] = own_kernel_tile;
  return {.grid = {ceil_div(product.n(), columns), bounded(ceil_div(product.m(), rows)),
                   bounded(product.batches)},
          .block = {16, 16}};
}

AlignedBytes own_kernel_arguments(const backend::Product& product,
                                  const backend::ProductArguments& arguments) {
  const auto &a = product.a, &b = product.b, &c = product.c;
  const Packed packed{arguments,           product.m(),         product.n(),
                      product.k(),         product.batches,     a.leading_dimension,
                      b.leading_dimension, c.leading_dimension, a.batch_stride,
                      b.batch_stride,      c.batch_stride};
  return AlignedBytes(std::as_bytes(std::span(&packed, 1)));
}

}  // namespace lanewise::matmul
