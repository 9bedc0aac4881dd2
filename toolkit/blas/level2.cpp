// Matrices and vectors. The routines have the parameters of BLAS, in the same order.

#include "blas/call.h"

using namespace lanewise;
using namespace lanewise::blas;

namespace {

int64_t packed(int64_t n) { return n * (n + 1) / 2; }

// The threads share out the elements of y.
template <class T>
void multiply(Call& call, Op op, Size m, Size n, const T* alpha, Arrays a, Size lda, Arrays x,
              Step x_step, const T* beta, Arrays y, Step y_step, Size batches) {
  const bool is_plain = op == CUBLAS_OP_N;
  const Size length = is_plain ? m : n;
  call.check("A", a, span_of(m, n, lda), batches);
  call.check("x", x, span_of(is_plain ? n : m, x_step), batches);
  call.check("y", y, span_of(length, y_step), batches);
  if (m == 0 || n == 0) return;
  const double nanoseconds = Call::time_for<T>(m * n * batches);
  const int64_t piece = std::max(is_plain ? int64_t{512} : 16, (1 << 16) / (is_plain ? n : m));
  const int64_t pieces = ceil_div(length.value, piece);
  call.submit(nanoseconds, [=, alpha = call.scalar(alpha), beta = call.scalar(beta)](Team& team) {
    team.share(batches * pieces, nanoseconds, [&](int64_t index) {
      const int64_t batch = index / pieces;
      const int64_t first = index % pieces * piece;
      const Size count = std::min(piece, length - first);
      Call::call_routine<"?gemv", T>(op, is_plain ? count : m, is_plain ? n : count, alpha,
                                     a.at<T>(batch) + first * (is_plain ? 1 : lda.value), lda,
                                     x.at<T>(batch), x_step, beta,
                                     part_of(y.at<T>(batch), length, y_step, first, count), y_step);
    });
  });
}

template <class T>
void gemv_strided(Call call, Op op, Size m, Size n, const T* alpha, const T* a, Size lda,
                  int64_t a_stride, const T* x, Step x_step, int64_t x_stride, const T* beta, T* y,
                  Step y_step, int64_t y_stride, Size batches) {
  multiply(call, op, m, n, alpha, {a, a_stride}, lda, {x, x_stride}, x_step, beta, {y, y_stride},
           y_step, batches);
}

template <class T>
void gemv(Call call, Op op, Size m, Size n, const T* alpha, const T* a, Size lda, const T* x,
          Step x_step, const T* beta, T* y, Step y_step) {
  multiply(call, op, m, n, alpha, a, lda, x, x_step, beta, y, y_step, 1);
}

template <class T>
void gemv_batched(Call call, Op op, Size m, Size n, const T* alpha, const T* const* a, Size lda,
                  const T* const* x, Step x_step, const T* beta, T* const* y, Step y_step,
                  Size batches) {
  multiply(call, op, m, n, alpha, a, lda, x, x_step, beta, y, y_step, batches);
}

template <class T>
void gbmv(Call call, Op op, Size m, Size n, Size below, Size above, const T* alpha, const T* a,
          Size lda, const T* x, Step x_step, const T* beta, T* y, Step y_step) {
  call.check("A", a, span_of(below + above + 1, n, lda));
  call.check("x", x, span_of(op == CUBLAS_OP_N ? n : m, x_step));
  call.check("y", y, span_of(op == CUBLAS_OP_N ? m : n, y_step));
  call.run<"?gbmv", T>(n * lda, op, m, n, below, above, call.scalar(alpha), a, lda, x, x_step,
                       call.scalar(beta), y, y_step);
}

template <Literal routine, class T>
void ger(Call call, Size m, Size n, const T* alpha, const T* x, Step x_step, const T* y,
         Step y_step, T* a, Size lda) {
  call.check("x", x, span_of(m, x_step));
  call.check("y", y, span_of(n, y_step));
  call.check("A", a, span_of(m, n, lda));
  if (m == 0) return;
  const double nanoseconds = Call::time_for<T>(2 * m * n);
  call.submit(nanoseconds, [=, alpha = call.scalar(alpha)](Team& team) {
    team.share_range(n, ceil_div(1 << 16, m.value), nanoseconds, [&](int64_t first, Size count) {
      Call::call_routine<routine, T>(m, count, alpha, x, x_step,
                                     part_of(y, n, y_step, first, count), y_step, a + first * lda,
                                     lda);
    });
  });
}

// A square matrix is stored whole, as a band of `k` diagonals beside the main one, or packed. Each
// of these gives its size, and the arguments that follow n and that stand for the matrix.
struct Whole {
  int64_t span(Size n) const { return span_of(n, n, ld); }
  auto shape() const { return std::tuple(); }
  auto matrix(auto* a) const { return std::tuple(a, ld); }

  Size ld;
};
struct Band {
  int64_t span(Size n) const { return span_of(k + 1, n, ld); }
  auto shape() const { return std::tuple(k); }
  auto matrix(auto* a) const { return std::tuple(a, ld); }

  Size k, ld;
};
struct Packed {
  static int64_t span(Size n) { return packed(n); }
  static auto shape() { return std::tuple(); }
  static auto matrix(auto* a) { return std::tuple(a); }
};

template <Literal routine, class T>
void run(const Call& call, int64_t operations, const auto&... groups) {
  std::apply([&](const auto&... each) { call.run<routine, T>(operations, each...); },
             std::tuple_cat(groups...));
}

template <Literal routine, class T>
void multiply_symmetric(Call& call, Fill fill, Size n, const T* alpha, const T* a, auto storage,
                        const T* x, Step x_step, const T* beta, T* y, Step y_step) {
  call.check("A", a, storage.span(n));
  call.check("x", x, span_of(n, x_step));
  call.check("y", y, span_of(n, y_step));
  run<routine, T>(call, storage.span(n), std::tuple(fill, n), storage.shape(),
                  std::tuple(call.scalar(alpha)), storage.matrix(a),
                  std::tuple(x, x_step, call.scalar(beta), y, y_step));
}

template <Literal routine, class T>
void symv(Call call, Fill fill, Size n, const T* alpha, const T* a, Size lda, const T* x,
          Step x_step, const T* beta, T* y, Step y_step) {
  multiply_symmetric<routine>(call, fill, n, alpha, a, Whole{lda}, x, x_step, beta, y, y_step);
}

template <Literal routine, class T>
void sbmv(Call call, Fill fill, Size n, Size k, const T* alpha, const T* a, Size lda, const T* x,
          Step x_step, const T* beta, T* y, Step y_step) {
  multiply_symmetric<routine>(call, fill, n, alpha, a, Band{k, lda}, x, x_step, beta, y, y_step);
}

template <Literal routine, class T>
void spmv(Call call, Fill fill, Size n, const T* alpha, const T* a, const T* x, Step x_step,
          const T* beta, T* y, Step y_step) {
  multiply_symmetric<routine>(call, fill, n, alpha, a, Packed{}, x, x_step, beta, y, y_step);
}

// `vectors` are pairs of an address and a step.
template <Literal routine, class T>
void update_symmetric(Call& call, Fill fill, Size n, const auto* alpha, T* a, auto storage,
                      const auto&... vectors) {
  call.check("A", a, storage.span(n));
  (call.check("a vector", vectors.first, span_of(n, vectors.second)), ...);
  run<routine, T>(call, storage.span(n), std::tuple(fill, n, call.scalar(alpha)), vectors...,
                  storage.matrix(a));
}

template <Literal routine, class T>
void syr(Call call, Fill fill, Size n, const Real<T>* alpha, const T* x, Step x_step, T* a,
         Size lda) {
  update_symmetric<routine>(call, fill, n, alpha, a, Whole{lda}, std::pair(x, x_step));
}

template <Literal routine, class T>
void spr(Call call, Fill fill, Size n, const Real<T>* alpha, const T* x, Step x_step, T* a) {
  update_symmetric<routine>(call, fill, n, alpha, a, Packed{}, std::pair(x, x_step));
}

template <Literal routine, class T>
void syr2(Call call, Fill fill, Size n, const T* alpha, const T* x, Step x_step, const T* y,
          Step y_step, T* a, Size lda) {
  update_symmetric<routine>(call, fill, n, alpha, a, Whole{lda}, std::pair(x, x_step),
                            std::pair(y, y_step));
}

template <Literal routine, class T>
void spr2(Call call, Fill fill, Size n, const T* alpha, const T* x, Step x_step, const T* y,
          Step y_step, T* a) {
  update_symmetric<routine>(call, fill, n, alpha, a, Packed{}, std::pair(x, x_step),
                            std::pair(y, y_step));
}

template <Literal routine, class T>
void apply_triangle(Call& call, Fill fill, Op op, Diagonal diagonal, Size n, const T* a,
                    auto storage, T* x, Step step) {
  call.check("A", a, storage.span(n));
  call.check("x", x, span_of(n, step));
  run<routine, T>(call, storage.span(n), std::tuple(fill, op, diagonal, n), storage.shape(),
                  storage.matrix(a), std::tuple(x, step));
}

template <Literal routine, class T>
void trmv(Call call, Fill fill, Op op, Diagonal diagonal, Size n, const T* a, Size lda, T* x,
          Step step) {
  apply_triangle<routine>(call, fill, op, diagonal, n, a, Whole{lda}, x, step);
}

template <Literal routine, class T>
void tbmv(Call call, Fill fill, Op op, Diagonal diagonal, Size n, Size k, const T* a, Size lda,
          T* x, Step step) {
  apply_triangle<routine>(call, fill, op, diagonal, n, a, Band{k, lda}, x, step);
}

template <Literal routine, class T>
void tpmv(Call call, Fill fill, Op op, Diagonal diagonal, Size n, const T* a, T* x, Step step) {
  apply_triangle<routine>(call, fill, op, diagonal, n, a, Packed{}, x, step);
}

}  // namespace

#define LANEWISE_NAMED(types, name, function) types(LANEWISE_BLAS_V2, name, function, "?" #name)
#define LANEWISE_SYMMETRIC(name, hermitian_name) \
  LANEWISE_NAMED(LANEWISE_REAL, name, name) LANEWISE_NAMED(LANEWISE_COMPLEX, hermitian_name, name)
#define LANEWISE_TRIANGULAR(start)                   \
  LANEWISE_NAMED(LANEWISE_ALL, start##mv, start##mv) \
  LANEWISE_NAMED(LANEWISE_ALL, start##sv, start##mv)

LANEWISE_ALL(LANEWISE_BLAS_V2, gemv, gemv)
LANEWISE_ALL(LANEWISE_BLAS_V1, gemvBatched, gemv_batched)
LANEWISE_ALL(LANEWISE_BLAS_V1, gemvStridedBatched, gemv_strided)
LANEWISE_ALL(LANEWISE_BLAS_V2, gbmv, gbmv)
LANEWISE_NAMED(LANEWISE_REAL, ger, ger)
LANEWISE_NAMED(LANEWISE_COMPLEX, geru, ger)
LANEWISE_NAMED(LANEWISE_COMPLEX, gerc, ger)
LANEWISE_SYMMETRIC(symv, hemv)
LANEWISE_SYMMETRIC(sbmv, hbmv)
LANEWISE_SYMMETRIC(spmv, hpmv)
LANEWISE_SYMMETRIC(syr, her)
LANEWISE_SYMMETRIC(syr2, her2)
LANEWISE_SYMMETRIC(spr, hpr)
LANEWISE_SYMMETRIC(spr2, hpr2)
LANEWISE_TRIANGULAR(tr)
LANEWISE_TRIANGULAR(tb)
LANEWISE_TRIANGULAR(tp)
