// The routines of cuBLAS. cublas_api.h includes this once for each type of size.

// clang-format off
// A vector with its step, a matrix with its leading dimension, and the usual runs of parameters.
#define __LW_IN(T, x) const T* x, __LW_INT x##_step
#define __LW_OUT(T, x) T* x, __LW_INT x##_step
#define __LW_INS(T, x) const T* const x[], __LW_INT x##_step
#define __LW_OUTS(T, x) T* const x[], __LW_INT x##_step
#define __LW_ANY(Pointer, x) Pointer x, cudaDataType x##_type, __LW_INT x##_step
#define __LW_MN __LW_INT m, __LW_INT n
#define __LW_SQUARE cublasFillMode_t fill, __LW_INT n
#define __LW_TRIANGLE cublasFillMode_t fill, cublasOperation_t op, cublasDiagType_t diagonal
#define __LW_GEMM(T) \
  cublasOperation_t op_a, cublasOperation_t op_b, __LW_MN, __LW_INT k, const T* alpha
#define __LW_INTO(T, y) const T* beta, __LW_OUT(T, y)

#define __LW_GEMMS(L, T) \
  __LW_V1(L##gemmBatched, __LW_GEMM(T), __LW_INS(T, a), __LW_INS(T, b), const T* beta, \
          __LW_OUTS(T, c), __LW_INT batches) \
  __LW_V1(L##gemmStridedBatched, __LW_GEMM(T), __LW_IN(T, a), long long a_stride, __LW_IN(T, b), \
          long long b_stride, __LW_INTO(T, c), long long c_stride, __LW_INT batches)

// L and l are the type's letter, and R is its real type. Some names spell out both types, and
// `sy`, `sb` and `sp` become `he`, `hb` and `hp`.
#define __LW_ROUTINES(L, l, T, R, Ll, sy, sb, sp) \
  __LW_V2(I##l##amax, __LW_INT n, __LW_IN(T, x), __LW_INT* result) \
  __LW_V2(I##l##amin, __LW_INT n, __LW_IN(T, x), __LW_INT* result) \
  __LW_V2(Ll##asum, __LW_INT n, __LW_IN(T, x), R* result) \
  __LW_V2(Ll##nrm2, __LW_INT n, __LW_IN(T, x), R* result) \
  __LW_V2(L##axpy, __LW_INT n, const T* alpha, __LW_IN(T, x), __LW_OUT(T, y)) \
  __LW_V2(L##copy, __LW_INT n, __LW_IN(T, x), __LW_OUT(T, y)) \
  __LW_V2(L##swap, __LW_INT n, __LW_OUT(T, x), __LW_OUT(T, y)) \
  __LW_V2(L##scal, __LW_INT n, const T* alpha, __LW_OUT(T, x)) \
  __LW_V2(L##rot, __LW_INT n, __LW_OUT(T, x), __LW_OUT(T, y), const R* cosine, const T* sine) \
  \
  __LW_V2(L##gemv, cublasOperation_t op, __LW_MN, const T* alpha, __LW_IN(T, a), __LW_IN(T, x), \
          __LW_INTO(T, y)) \
  __LW_V1(L##gemvBatched, cublasOperation_t op, __LW_MN, const T* alpha, __LW_INS(T, a), \
          __LW_INS(T, x), const T* beta, __LW_OUTS(T, y), __LW_INT batches) \
  __LW_V1(L##gemvStridedBatched, cublasOperation_t op, __LW_MN, const T* alpha, __LW_IN(T, a), \
          long long a_stride, __LW_IN(T, x), long long x_stride, __LW_INTO(T, y), \
          long long y_stride, __LW_INT batches) \
  __LW_V2(L##gbmv, cublasOperation_t op, __LW_MN, __LW_INT below, __LW_INT above, const T* alpha, \
          __LW_IN(T, a), __LW_IN(T, x), __LW_INTO(T, y)) \
  __LW_V2(L##sy##mv, __LW_SQUARE, const T* alpha, __LW_IN(T, a), __LW_IN(T, x), __LW_INTO(T, y)) \
  __LW_V2(L##sb##mv, __LW_SQUARE, __LW_INT k, const T* alpha, __LW_IN(T, a), __LW_IN(T, x), \
          __LW_INTO(T, y)) \
  __LW_V2(L##sp##mv, __LW_SQUARE, const T* alpha, const T* a, __LW_IN(T, x), __LW_INTO(T, y)) \
  __LW_V2(L##sy##r, __LW_SQUARE, const R* alpha, __LW_IN(T, x), __LW_OUT(T, a)) \
  __LW_V2(L##sy##r2, __LW_SQUARE, const T* alpha, __LW_IN(T, x), __LW_IN(T, y), __LW_OUT(T, a)) \
  __LW_V2(L##sp##r, __LW_SQUARE, const R* alpha, __LW_IN(T, x), T* a) \
  __LW_V2(L##sp##r2, __LW_SQUARE, const T* alpha, __LW_IN(T, x), __LW_IN(T, y), T* a) \
  __LW_V2(L##trmv, __LW_TRIANGLE, __LW_INT n, __LW_IN(T, a), __LW_OUT(T, x)) \
  __LW_V2(L##trsv, __LW_TRIANGLE, __LW_INT n, __LW_IN(T, a), __LW_OUT(T, x)) \
  __LW_V2(L##tbmv, __LW_TRIANGLE, __LW_INT n, __LW_INT k, __LW_IN(T, a), __LW_OUT(T, x)) \
  __LW_V2(L##tbsv, __LW_TRIANGLE, __LW_INT n, __LW_INT k, __LW_IN(T, a), __LW_OUT(T, x)) \
  __LW_V2(L##tpmv, __LW_TRIANGLE, __LW_INT n, const T* a, __LW_OUT(T, x)) \
  __LW_V2(L##tpsv, __LW_TRIANGLE, __LW_INT n, const T* a, __LW_OUT(T, x)) \
  \
  __LW_V2(L##gemm, __LW_GEMM(T), __LW_IN(T, a), __LW_IN(T, b), __LW_INTO(T, c)) \
  __LW_GEMMS(L, T) \
  __LW_V2(L##trmm, cublasSideMode_t side, __LW_TRIANGLE, __LW_MN, const T* alpha, __LW_IN(T, a), \
          __LW_IN(T, b), __LW_OUT(T, c)) \
  __LW_V2(L##trsm, cublasSideMode_t side, __LW_TRIANGLE, __LW_MN, const T* alpha, __LW_IN(T, a), \
          __LW_OUT(T, b)) \
  __LW_V1(L##trsmBatched, cublasSideMode_t side, __LW_TRIANGLE, __LW_MN, const T* alpha, \
          __LW_INS(T, a), __LW_OUTS(T, b), __LW_INT batches) \
  __LW_V1(L##geam, cublasOperation_t op_a, cublasOperation_t op_b, __LW_MN, const T* alpha, \
          __LW_IN(T, a), const T* beta, __LW_IN(T, b), __LW_OUT(T, c)) \
  __LW_V1(L##dgmm, cublasSideMode_t side, __LW_MN, __LW_IN(T, a), __LW_IN(T, x), __LW_OUT(T, c))

#define __LW_SYMMETRIC(start, T, Factor) \
  __LW_V2(start##mm, cublasSideMode_t side, cublasFillMode_t fill, __LW_MN, const T* alpha, \
          __LW_IN(T, a), __LW_IN(T, b), __LW_INTO(T, c)) \
  __LW_V2(start##rk, cublasFillMode_t fill, cublasOperation_t op, __LW_INT n, __LW_INT k, \
          const Factor* alpha, __LW_IN(T, a), const Factor* beta, __LW_OUT(T, c)) \
  __LW_V2(start##r2k, cublasFillMode_t fill, cublasOperation_t op, __LW_INT n, __LW_INT k, \
          const T* alpha, __LW_IN(T, a), __LW_IN(T, b), const Factor* beta, __LW_OUT(T, c))

// `kind` says whether one side is conjugated.
#define __LW_PRODUCTS(L, kind, T) \
  __LW_V2(L##dot##kind, __LW_INT n, __LW_IN(T, x), __LW_IN(T, y), T* result) \
  __LW_V2(L##ger##kind, __LW_MN, const T* alpha, __LW_IN(T, x), __LW_IN(T, y), __LW_OUT(T, a))

#define __LW_REAL(L, l, T) \
  __LW_ROUTINES(L, l, T, T, L, sy, sb, sp) \
  __LW_SYMMETRIC(L##sy, T, T) \
  __LW_PRODUCTS(L, , T) \
  __LW_V2(L##rotm, __LW_INT n, __LW_OUT(T, x), __LW_OUT(T, y), const T* parameters)

#define __LW_COMPLEX_ROUTINES(L, l, T, R, Ll, r) \
  __LW_ROUTINES(L, l, T, R, Ll, he, hb, hp) \
  __LW_SYMMETRIC(L##sy, T, T) \
  __LW_SYMMETRIC(L##he, T, R) \
  __LW_PRODUCTS(L, u, T) \
  __LW_PRODUCTS(L, c, T) \
  __LW_V2(L##r##scal, __LW_INT n, const R* alpha, __LW_OUT(T, x)) \
  __LW_V2(L##r##rot, __LW_INT n, __LW_OUT(T, x), __LW_OUT(T, y), const R* cosine, const R* sine) \
  __LW_V1(L##gemm3m, __LW_GEMM(T), __LW_IN(T, a), __LW_IN(T, b), __LW_INTO(T, c))

__LW_REAL(S, s, float)
__LW_REAL(D, d, double)
__LW_COMPLEX_ROUTINES(C, c, cuComplex, float, Sc, s)
__LW_COMPLEX_ROUTINES(Z, z, cuDoubleComplex, double, Dz, d)

#ifdef __cplusplus
__LW_V1(Hgemm, __LW_GEMM(__half), __LW_IN(__half, a), __LW_IN(__half, b), __LW_INTO(__half, c))
__LW_GEMMS(H, __half)
#endif

__LW_V1(SgemmEx, __LW_GEMM(float), __LW_ANY(const void*, a), __LW_ANY(const void*, b),
        const float* beta, __LW_ANY(void*, c))
__LW_V1(GemmEx, __LW_GEMM(void), __LW_ANY(const void*, a), __LW_ANY(const void*, b),
        const void* beta, __LW_ANY(void*, c), cublasComputeType_t compute,
        cublasGemmAlgo_t algorithm)
__LW_V1(GemmBatchedEx, __LW_GEMM(void), __LW_ANY(const void* const*, a),
        __LW_ANY(const void* const*, b), const void* beta, __LW_ANY(void* const*, c),
        __LW_INT batches, cublasComputeType_t compute, cublasGemmAlgo_t algorithm)
__LW_V1(GemmStridedBatchedEx, __LW_GEMM(void), __LW_ANY(const void*, a), long long a_stride,
        __LW_ANY(const void*, b), long long b_stride, const void* beta, __LW_ANY(void*, c),
        long long c_stride, __LW_INT batches, cublasComputeType_t compute,
        cublasGemmAlgo_t algorithm)

#define __LW_RESULT void* result, cudaDataType result_type, cudaDataType compute
#define __LW_ALPHA const void* alpha, cudaDataType alpha_type
__LW_V1(DotEx, __LW_INT n, __LW_ANY(const void*, x), __LW_ANY(const void*, y), __LW_RESULT)
__LW_V1(DotcEx, __LW_INT n, __LW_ANY(const void*, x), __LW_ANY(const void*, y), __LW_RESULT)
__LW_V1(Nrm2Ex, __LW_INT n, __LW_ANY(const void*, x), __LW_RESULT)
__LW_V1(AxpyEx, __LW_INT n, __LW_ALPHA, __LW_ANY(const void*, x), __LW_ANY(void*, y),
        cudaDataType compute)
__LW_V1(ScalEx, __LW_INT n, __LW_ALPHA, __LW_ANY(void*, x), cudaDataType compute)
// clang-format on
