#include "cpu/matmul/gemm.h"

#include <new>
#include <optional>

#include "cpu/matmul/openblas.h"
#include "cpu/os/affinity.h"
#include "support/long_mutex.h"
#include "support/shared_library.h"

namespace lanewise::cpu {
namespace {

// The part of oneDNN that we call. It is large, so it is loaded on first use.
struct OneDnn {
  explicit OneDnn(const std::string& name) : library(name) {}

  static OneDnn load() try { return OneDnn("libdnnl.so.3"); } catch (const DeviceError&) {
    return OneDnn("libdnnl.so.2");
  }

  const SharedLibrary library;

  // Row-major, with the arguments of BLAS. Returns 0 for success.
  int (*sgemm)(char transpose_a, char transpose_b, std::int64_t m, std::int64_t n, std::int64_t k,
               float alpha, const float* a, std::int64_t lda, const float* b, std::int64_t ldb,
               float beta, float* c, std::int64_t ldc) = library["dnnl_sgemm"];
  // Of its OpenMP, for the calling thread alone.
  int (*get_threads)() = library["omp_get_max_threads"];
  void (*set_threads)(int) = library["omp_set_num_threads"];
  int (*binds_threads)() = library["omp_get_proc_bind"];
};

const OneDnn& onednn() {
  static Lazy<OneDnn> library;
  return library.get([] {
    const KeptAffinity affinity;
    return new OneDnn(OneDnn::load());
  });
}

char letter(const auto& matrix) { return matrix.transposed ? 'T' : 'N'; }

void multiply_with_onednn(ProductShape shape, float alpha, MatrixView<float> a, MatrixView<float> b,
                          float beta, float* c, std::int64_t ldc) {
  const OneDnn& library = onednn();
  // This may be the user's thread, whose own OpenMP loops must keep their threads.
  const int usual_threads = library.get_threads();
  library.set_threads(1);
  std::optional<KeptAffinity> affinity;
  if (library.binds_threads() != 0) affinity.emplace();
  const int status = library.sgemm(letter(a), letter(b), shape.m, shape.n, shape.k, alpha, a.data,
                                   a.leading_dimension, b.data, b.leading_dimension, beta, c, ldc);
  library.set_threads(usual_threads);
  // The arguments have been checked.
  if (status != 0) throw std::bad_alloc();
}

int narrow(std::int64_t size) { return static_cast<int>(size); }

// Column-major, it is the product of the transposes in the other order.
template <class T>
void multiply_with_openblas(ProductShape shape, T alpha, MatrixView<T> a, MatrixView<T> b, T beta,
                            T* c, std::int64_t ldc) {
  blas<"?gemm", T>(letter(b), letter(a), narrow(shape.n), narrow(shape.m), narrow(shape.k), alpha,
                   b.data, narrow(b.leading_dimension), a.data, narrow(a.leading_dimension), beta,
                   c, narrow(ldc));
}

// y = alpha x B + beta y, where B is k by n.
template <class T>
void multiply_vector(std::int64_t n, std::int64_t k, T alpha, const T* x, std::int64_t x_step,
                     MatrixView<T> b, T beta, T* y, std::int64_t y_step) {
  blas<"?gemv", T>(letter(b), narrow(b.transposed ? k : n), narrow(b.transposed ? n : k), alpha,
                   b.data, narrow(b.leading_dimension), x, narrow(x_step), beta, y, narrow(y_step));
}

}  // namespace

void load_onednn() { onednn(); }

// Without AVX-512, oneDNN is at its best only on the largest shapes, which tiles are not.
bool openblas_is_faster(ProductShape shape) {
  return !__builtin_cpu_supports("avx512f") && std::min(shape.m, shape.n) >= 256 && shape.k > 256;
}

template <class T>
void gemm(ProductShape shape, T alpha, MatrixView<T> a, MatrixView<T> b, T beta, T* c,
          std::int64_t ldc) {
  if (shape.m == 1) {
    multiply_vector(shape.n, shape.k, alpha, a.data, a.column_step(), b, beta, c, 1);
  } else if (shape.n == 1) {
    multiply_vector(shape.m, shape.k, alpha, b.data, b.row_step(), a.flipped(), beta, c, ldc);
  } else if (std::is_same_v<T, double> || openblas_is_faster(shape)) {
    multiply_with_openblas(shape, alpha, a, b, beta, c, ldc);
  } else if constexpr (std::is_same_v<T, float>) {
    multiply_with_onednn(shape, alpha, a, b, beta, c, ldc);
  }
}

template void gemm(ProductShape, float, MatrixView<float>, MatrixView<float>, float, float*,
                   std::int64_t);
template void gemm(ProductShape, double, MatrixView<double>, MatrixView<double>, double, double*,
                   std::int64_t);

}  // namespace lanewise::cpu
