// Routines for two matrices, other than the general product.

#include "blas/call.h"

using namespace lanewise;
using namespace lanewise::blas;

namespace {

// In nanoseconds, for work that is bound by arithmetic.
template <class T>
double time_to_multiply(double products) {
  return products * sizeof(T) * (is_complex<T> ? 2 : 1) / 128;
}

// With a square matrix on the left, the columns of the other are independent, and otherwise its
// rows. This calls `part(batch, m, n, row, column)` for slices of that other.
template <class T>
void share_slices(const Call& call, Side side, Size m, Size n, int64_t batches, auto part) {
  if (m == 0 || n == 0) return;
  const bool is_left = side == CUBLAS_SIDE_LEFT;
  const int64_t length = is_left ? n : m;
  const int64_t piece = std::max<int64_t>(128, ceil_div(length, 32));
  const int64_t pieces = ceil_div(length, piece);
  const double nanoseconds = time_to_multiply<T>(1.0 * batches * m * n * (is_left ? m : n));
  call.submit(nanoseconds, [=](Team& team) {
    team.share(batches * pieces, nanoseconds, [&](int64_t index) {
      const int64_t first = index % pieces * piece;
      const Size count = std::min(piece, length - first);
      is_left ? part(index / pieces, m, count, int64_t{0}, first)
              : part(index / pieces, count, n, first, int64_t{0});
    });
  });
}

int64_t span_of_square(Side side, Size m, Size n, Size ld) {
  return side == CUBLAS_SIDE_LEFT ? span_of(m, m, ld) : span_of(n, n, ld);
}

int64_t span_of(Op op, Size rows, Size columns, Size ld) {
  return op == CUBLAS_OP_N ? blas::span_of(rows, columns, ld) : blas::span_of(columns, rows, ld);
}
using blas::span_of;

template <Literal routine, class T>
void symm(Call call, Side side, Fill fill, Size m, Size n, const T* alpha, const T* a, Size lda,
          const T* b, Size ldb, const T* beta, T* c, Size ldc) {
  call.check("A", a, span_of_square(side, m, n, lda));
  call.check("B", b, span_of(m, n, ldb));
  call.check("C", c, span_of(m, n, ldc));
  share_slices<T>(call, side, m, n, 1,
                  [=, alpha = call.scalar(alpha), beta = call.scalar(beta)](
                      int64_t, Size rows, Size columns, int64_t row, int64_t column) {
                    Call::call_routine<routine, T>(side, fill, rows, columns, alpha, a, lda,
                                                   b + row + column * ldb, ldb, beta,
                                                   c + row + column * ldc, ldc);
                  });
}

// A complex routine takes only the one kind of transpose that suits it.
template <Literal routine, class T>
void update_rank(Call& call, Fill fill, Op op, Size n, Size k, const auto* alpha, const auto* beta,
                 T* c, Size ldc, const auto&... factors) {
  require(!is_complex<T> || op != (routine.text[1] == 'h' ? CUBLAS_OP_T : CUBLAS_OP_C));
  (call.check("a factor", factors.first, span_of(op, n, k, factors.second)), ...);
  call.check("C", c, span_of(n, n, ldc));
  const auto arguments = std::tuple_cat(std::tuple(fill, op, n, k, call.scalar(alpha)), factors...,
                                        std::tuple(call.scalar(beta), c, ldc));
  call.submit(time_to_multiply<T>(0.5 * n * n * k * sizeof...(factors)), [=](Team&) {
    std::apply([](const auto&... each) { Call::call_routine<routine, T>(each...); }, arguments);
  });
}

// A Hermitian result has real factors.
template <Literal routine, class T>
using FactorOf = std::conditional_t<routine.text[1] == 'h', Real<T>, T>;

template <Literal routine, class T>
void syrk(Call call, Fill fill, Op op, Size n, Size k, const FactorOf<routine, T>* alpha,
          const T* a, Size lda, const FactorOf<routine, T>* beta, T* c, Size ldc) {
  update_rank<routine>(call, fill, op, n, k, alpha, beta, c, ldc, std::pair(a, lda));
}

template <Literal routine, class T>
void syr2k(Call call, Fill fill, Op op, Size n, Size k, const T* alpha, const T* a, Size lda,
           const T* b, Size ldb, const FactorOf<routine, T>* beta, T* c, Size ldc) {
  update_rank<routine>(call, fill, op, n, k, alpha, beta, c, ldc, std::pair(a, lda),
                       std::pair(b, ldb));
}

// BLAS works in place, so B is first copied to C if they differ.
template <Literal routine, class T>
void apply_triangle(Call& call, Side side, Fill fill, Op op, Diagonal diagonal, Size m, Size n,
                    const T* alpha, Arrays a, Size lda, Arrays b, Size ldb, Arrays c, Size ldc,
                    Size batches) {
  call.check("A", a, span_of_square(side, m, n, lda), batches);
  call.check("B", b, span_of(m, n, ldb), batches);
  if (c.start != b.start) call.check("C", c, span_of(m, n, ldc), batches);
  require(c.start != b.start || ldc == ldb.value);
  share_slices<T>(call, side, m, n, batches,
                  [=, alpha = call.scalar(alpha)](int64_t batch, Size rows, Size columns,
                                                  int64_t row, int64_t column) {
                    const T* from = b.at<T>(batch) + row + column * ldb;
                    T* to = c.at<T>(batch) + row + column * ldc;
                    for (int64_t j = 0; from != to && j < columns; ++j) {
                      std::copy_n(from + j * ldb, rows.value, to + j * ldc);
                    }
                    Call::call_routine<routine, T>(side, fill, op, diagonal, rows, columns, alpha,
                                                   a.at<T>(batch), lda, to, ldc);
                  });
}

template <class T>
void trmm(Call call, Side side, Fill fill, Op op, Diagonal diagonal, Size m, Size n, const T* alpha,
          const T* a, Size lda, const T* b, Size ldb, T* c, Size ldc) {
  apply_triangle<"?trmm">(call, side, fill, op, diagonal, m, n, alpha, a, lda, b, ldb, c, ldc, 1);
}

template <class T>
void trsm(Call call, Side side, Fill fill, Op op, Diagonal diagonal, Size m, Size n, const T* alpha,
          const T* a, Size lda, T* b, Size ldb) {
  apply_triangle<"?trsm">(call, side, fill, op, diagonal, m, n, alpha, a, lda, b, ldb, b, ldb, 1);
}

template <class T>
void trsm_batched(Call call, Side side, Fill fill, Op op, Diagonal diagonal, Size m, Size n,
                  const T* alpha, const T* const* a, Size lda, T* const* b, Size ldb,
                  Size batches) {
  apply_triangle<"?trsm">(call, side, fill, op, diagonal, m, n, alpha, a, lda, b, ldb, b, ldb,
                          batches);
}

// Sets each element of C to `value(row, column)`, in squares that keep a transposed input in cache.
template <class T>
void fill_matrix(Team& team, Size m, Size n, T* c, Size ldc, const auto& value) {
  constexpr int64_t side = 32;
  team.share_range(n, side, Call::time_for<T>(4 * m * n), [&](int64_t first, int64_t count) {
    for (int64_t top = 0; top < m; top += 8 * side) {
      const int64_t bottom = std::min<int64_t>(m, top + 8 * side);
      for (int64_t column = first; column < first + count; ++column) {
        for (int64_t row = top; row < bottom; ++row) c[row + column * ldc] = value(row, column);
      }
    }
  });
}

// A matrix whose factor is zero is not read, and may be null.
template <class T>
void geam(Call call, Op op_a, Op op_b, Size m, Size n, const T* alpha, const T* a, Size lda,
          const T* beta, const T* b, Size ldb, T* c, Size ldc) {
  const auto term = [&](const char* name, const T* factor, const T* matrix, Op op, Size ld) {
    const Scalar<T> scalar = call.scalar(factor);
    if (call.has_device_scalars ? matrix != nullptr : scalar.get() != T()) {
      call.check(name, matrix, span_of(op, m, n, ld));
      require(matrix != c || (op == CUBLAS_OP_N && ld == ldc.value));
    }
    const int64_t row_step = op == CUBLAS_OP_N ? 1 : ld.value;
    const int64_t column_step = op == CUBLAS_OP_N ? ld.value : 1;
    return [=] {
      return [=, by = matrix ? scalar.get() : T()](int64_t row, int64_t column) {
        if (by == T()) return T();
        return by * conjugate_if(op == CUBLAS_OP_C, matrix[row * row_step + column * column_step]);
      };
    };
  };
  call.check("C", c, span_of(m, n, ldc));
  call.submit(Call::time_for<T>(4 * m * n), [=, left = term("A", alpha, a, op_a, lda),
                                             right = term("B", beta, b, op_b, ldb)](Team& team) {
    fill_matrix(team, m, n, c, ldc,
                [first = left(), second = right()](int64_t row, int64_t column) {
                  return first(row, column) + second(row, column);
                });
  });
}

template <class T>
void dgmm(Call call, Side side, Size m, Size n, const T* a, Size lda, const T* x, Step step, T* c,
          Size ldc) {
  const bool is_left = side == CUBLAS_SIDE_LEFT;
  const int64_t length = is_left ? m : n;
  call.check("A", a, span_of(m, n, lda));
  call.check("x", x, step == 0 ? 1 : span_of(length, step));
  call.check("C", c, span_of(m, n, ldc));
  call.submit(Call::time_for<T>(4 * m * n), [=](Team& team) {
    fill_matrix(team, m, n, c, ldc, [&](int64_t row, int64_t column) {
      return a[row + column * lda] * *part_of(x, length, step, is_left ? row : column, 1);
    });
  });
}

}  // namespace

#define LANEWISE_SYMMETRIC(end)                                \
  LANEWISE_ALL(LANEWISE_BLAS_V2, sy##end, sy##end, "?sy" #end) \
  LANEWISE_COMPLEX(LANEWISE_BLAS_V2, he##end, sy##end, "?he" #end)
LANEWISE_SYMMETRIC(mm)
LANEWISE_SYMMETRIC(rk)
LANEWISE_SYMMETRIC(r2k)
LANEWISE_ALL(LANEWISE_BLAS_V2, trmm, trmm)
LANEWISE_ALL(LANEWISE_BLAS_V2, trsm, trsm)
LANEWISE_ALL(LANEWISE_BLAS_V1, trsmBatched, trsm_batched)
LANEWISE_ALL(LANEWISE_BLAS_V1, geam, geam)
LANEWISE_ALL(LANEWISE_BLAS_V1, dgmm, dgmm)
