// cuBLAS's Ex routines and cuBLASLt's epilogues, against plain loops.
// FLAGS: -std=c++20 -lcublas -lcublasLt
#include <cublasLt.h>
#include <cublas_v2.h>

#include "matrices.h"

#define DOES(...) CHECK((__VA_ARGS__) == CUBLAS_STATUS_SUCCESS)

cublasHandle_t handle;
cublasLtHandle_t lt;

template <class T>
constexpr cudaDataType type = std::is_same_v<T, float>         ? CUDA_R_32F
                              : std::is_same_v<T, double>      ? CUDA_R_64F
                              : std::is_same_v<T, half>        ? CUDA_R_16F
                              : std::is_same_v<T, nv_bfloat16> ? CUDA_R_16BF
                              : std::is_same_v<T, int>         ? CUDA_R_32I
                                                               : CUDA_R_8I;

// A GPU's integer products need aligned sizes, and A transposed.
template <class Input, class Result, class Scale>
void multiply(cublasComputeType_t compute) {
  constexpr int unit = sizeof(Input) == 1 ? 4 : 1;
  for (const int rows : {1, 3, 37, 600}) {
    const int m = rows * unit, n = between(1, 6) * between(1, 6), k = between(1, 12) * unit;
    const auto op_a = cublasOperation_t(unit > 1 || between(0, 1));
    const auto op_b = cublasOperation_t(unit == 1 && between(0, 1));
    const Matrix<Input> a(random_model<Input>(op_a ? k : m, op_a ? m : k), unit);
    const Matrix<Input> b(random_model<Input>(op_b ? n : k, op_b ? k : n), unit);
    const Matrix<Result> c(random_model<Result>(m, n), unit);
    const Scale alpha(1), beta(rows % 2);
    DOES(cublasGemmEx(handle, op_a, op_b, m, n, k, &alpha, a.data, type<Input>, a.ld, b.data,
                      type<Input>, b.ld, &beta, c.data, type<Result>, c.ld, compute,
                      CUBLAS_GEMM_DEFAULT));
    CHECK(c.holds(apply(op_a, a.start) * apply(op_b, b.start) + rows % 2 * c.start));
  }
}

template <class T>
void vectors() {
  const int n = 30;
  const Vector<T> x(n, 2), y(n, 1), result(1, 1);
  const float two = 2;
  DOES(cublasDotEx(handle, n, x.data, type<T>, 2, y.data, type<T>, 1, result.data, type<T>,
                   CUDA_R_32F));
  CHECK(result.holds(apply(1, x.start) * y.start));
  DOES(cublasNrm2Ex(handle, n, x.data, type<T>, 2, result.data, type<T>, CUDA_R_32F));
  CHECK(result.holds({1, 1, {sqrt((apply(1, x.start) * x.start)(0, 0))}}, 0.01));
  DOES(cublasAxpyEx(handle, n, &two, CUDA_R_32F, x.data, type<T>, 2, y.data, type<T>, 1,
                    CUDA_R_32F));
  DOES(cublasScalEx(handle, n, &two, CUDA_R_32F, y.data, type<T>, 1, CUDA_R_32F));
  CHECK(y.holds(4 * x.start + 2 * y.start));
}

double gelu(double x) { return x * (1 + tanh(sqrt(2 / M_PI) * (x + 0.044715 * x * x * x))) / 2; }

template <class T>
cublasLtMatrixLayout_t layout_of(const Matrix<T>& stored, bool is_by_rows = false) {
  const Model& m = stored.start;
  cublasLtMatrixLayout_t layout;
  DOES(cublasLtMatrixLayoutCreate(&layout, type<T>, is_by_rows ? m.columns : m.rows,
                                  is_by_rows ? m.rows : m.columns, stored.ld));
  const cublasLtOrder_t order = is_by_rows ? CUBLASLT_ORDER_ROW : CUBLASLT_ORDER_COL;
  DOES(
      cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_ORDER, &order, sizeof order));
  return layout;
}

template <class T>
void epilogue(cublasLtEpilogue_t which, bool is_by_rows = false) {
  const int m = 8 * between(1, 40), n = 8 * between(1, 5), k = 8 * between(1, 2);
  const bool sums_b = which == CUBLASLT_EPILOGUE_BGRADB,
             is_slope = which == CUBLASLT_EPILOGUE_DGELU;
  const auto make = [&](int rows, int columns) {
    return Matrix<T>(random_model<T>(rows, columns), 8);
  };
  const Matrix<T> a = make(m, k), b = make(n, k), aux = make(m, n);
  const Matrix<T> c = is_by_rows ? make(n, m) : make(m, n),
                  d = is_by_rows ? make(n, m) : make(m, n);
  const Vector<T> bias(sums_b ? n : m, 1);

  cublasLtMatmulDescOpaque_t product;
  DOES(cublasLtMatmulDescInit(&product, CUBLAS_COMPUTE_32F, CUDA_R_32F));
  const auto set = [&](cublasLtMatmulDescAttributes_t attribute, auto value) {
    DOES(cublasLtMatmulDescSetAttribute(&product, attribute, &value, sizeof value));
  };
  set(CUBLASLT_MATMUL_DESC_TRANSB, CUBLAS_OP_T);
  set(CUBLASLT_MATMUL_DESC_EPILOGUE, which);
  if (which & (CUBLASLT_EPILOGUE_BIAS | CUBLASLT_EPILOGUE_BGRADA | CUBLASLT_EPILOGUE_BGRADB)) {
    set(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias.data);
  }
  if (which & 128) {
    set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER, aux.data);
    set(CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_LD, int64_t(aux.ld));
  }
  const float alpha = 0.5, beta = is_slope ? 0 : 1;
  static void* const workspace = managed<char>(1 << 22);
  DOES(cublasLtMatmul(lt, &product, &alpha, a.data, layout_of(a), b.data, layout_of(b), &beta,
                      c.data, layout_of(c, is_by_rows), d.data, layout_of(d, is_by_rows), nullptr,
                      workspace, 1 << 22, 0));

  const Model plain = alpha * (a.start * apply(1, b.start)) + beta * apply(is_by_rows, c.start);
  const Model biased = model(m, n, [&](int i, int j) {
    return plain(i, j) + (which & CUBLASLT_EPILOGUE_BIAS ? bias.start(i, 0) : 0);
  });
  const Model expected = model(m, n, [&](int i, int j) {
    const double x = biased(i, j).real(), at = aux.start(i, j).real();
    if (is_slope) return x * (gelu(at + 1e-6) - gelu(at - 1e-6)) / 2e-6;
    return which & CUBLASLT_EPILOGUE_GELU   ? gelu(x)
           : which & CUBLASLT_EPILOGUE_RELU ? fmax(x, 0)
                                            : x;
  });
  CHECK(d.holds(apply(is_by_rows, expected), sizeof(T) == 4 ? 1e-4 : 1e-2) && c.holds(c.start));
  CHECK(aux.holds(which & 128 && !is_slope ? biased : aux.start));
  const Model ones = model(k, 1, [](int, int) { return 1; });
  CHECK(bias.holds(sums_b                              ? b.start * ones
                   : which == CUBLASLT_EPILOGUE_BGRADA ? a.start * ones
                                                       : bias.start));
}

int main() {
  DOES(cublasCreate(&handle));
  DOES(cublasLtCreate(&lt));
  multiply<half, half, half>(CUBLAS_COMPUTE_16F);
  multiply<half, half, float>(CUBLAS_COMPUTE_32F);
  multiply<half, float, float>(CUBLAS_COMPUTE_32F);
  multiply<nv_bfloat16, nv_bfloat16, float>(CUBLAS_COMPUTE_32F);
  multiply<float, float, float>(CUBLAS_COMPUTE_32F_FAST_TF32);
  multiply<double, double, double>(CUBLAS_COMPUTE_64F);
  multiply<signed char, int, int>(CUBLAS_COMPUTE_32I);
  vectors<half>();
  vectors<nv_bfloat16>();
  for (const auto which :
       {CUBLASLT_EPILOGUE_DEFAULT, CUBLASLT_EPILOGUE_RELU, CUBLASLT_EPILOGUE_BIAS,
        CUBLASLT_EPILOGUE_RELU_BIAS, CUBLASLT_EPILOGUE_GELU, CUBLASLT_EPILOGUE_GELU_BIAS,
        CUBLASLT_EPILOGUE_GELU_AUX, CUBLASLT_EPILOGUE_GELU_AUX_BIAS, CUBLASLT_EPILOGUE_DGELU,
        CUBLASLT_EPILOGUE_BGRADA, CUBLASLT_EPILOGUE_BGRADB}) {
    epilogue<float>(which);
    epilogue<half>(which);
  }
  epilogue<float>(CUBLASLT_EPILOGUE_DEFAULT, true);

  const Matrix<float> a(4, 4);
  const float one = 1;
  CHECK(cublasSetPointerMode(handle, cublasPointerMode_t(7)) == CUBLAS_STATUS_INVALID_VALUE);
  CHECK(cublasSscal(nullptr, 4, &one, a.data, 1) == CUBLAS_STATUS_NOT_INITIALIZED);
  CHECK(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 2, 2, 2, &one, a.data, CUDA_R_32F, 2, a.data,
                     CUDA_R_16F, 2, &one, a.data, CUDA_R_32F, 2, CUDA_R_32F,
                     CUBLAS_GEMM_DEFAULT) == CUBLAS_STATUS_NOT_SUPPORTED);
  CHECK(a.holds(a.start) && cudaGetLastError() == cudaSuccess);
  return report();
}
