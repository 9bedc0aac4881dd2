// The LU factors of many small matrices, and what they solve.

#include <numeric>

#include "blas/call.h"

using namespace lanewise;
using namespace lanewise::blas;

namespace {

template <class T>
void share_matrices(const Call& call, Size n, int64_t columns, Size batches, auto each) {
  const double nanoseconds = 100.0 * batches + Call::time_for<T>(n * n) * columns * batches / 4;
  call.submit(nanoseconds, [=](Team& team) { team.share(batches, nanoseconds, each); });
}

// LAPACK always pivots. Like it, this gives the number of the first zero on the diagonal, or 0.
template <class T>
int factor_in_order(Size n, T* a, Size lda) {
  for (int j = 0; j < n; ++j) {
    T* corner = a + j + j * lda;
    const Size rest = n - j - 1;
    if (*corner == T()) return j + 1;
    for (int i = 1; i <= rest; ++i) corner[i] /= *corner;
    cpu::blas<"?gemm", T>('N', 'N', rest, rest, 1, T(-1), corner + 1, lda, corner + lda.value, lda,
                          T(1), corner + lda.value + 1, lda);
  }
  return 0;
}

template <class T>
void getrf(Call call, Size n, T* const* a, Size lda, int* pivots, int* infos, Size batches) {
  call.check("A", a, span_of(n, n, lda), batches);
  if (pivots) call.check("the pivots", pivots, n * batches);
  if (infos) call.check("the infos", infos, batches);
  share_matrices<T>(call, n, n, batches, [=](int64_t i) {
    int info = 0;
    if (pivots) {
      cpu::blas<"?getrf", T>(n, n, a[i], lda, pivots + i * n, &info);
    } else {
      info = factor_in_order(n, a[i], lda);
    }
    if (infos) infos[i] = info;
  });
}

// Without pivots, no rows were exchanged.
template <class T>
void solve(const char* function, Op op, Size n, Size columns, const T* a, Size lda,
           const int* pivots, T* b, Size ldb) {
  std::vector<int> rows(n);
  std::iota(rows.begin(), rows.end(), 1);
  if (pivots) rows.assign(pivots, pivots + n.value);
  if (std::ranges::any_of(rows, [&](int row) { return row < 1 || row > n; })) {
    throw_fault(function, "a pivot is no row of the matrix");
  }
  int info = 0;
  cpu::blas<"?getrs", T>(op, n, columns, a, lda, rows.data(), b, ldb, &info);
}

template <class T>
void getrs(Call call, Op op, Size n, Size columns, const T* const* a, Size lda, const int* pivots,
           T* const* b, Size ldb, int* info, Size batches) {
  call.check("A", a, span_of(n, n, lda), batches);
  call.check("B", b, span_of(n, columns, ldb), batches);
  if (pivots) call.check("the pivots", pivots, n * batches);
  at(info) = 0;
  share_matrices<T>(call, n, columns, batches, [=, function = call.function](int64_t i) {
    solve(function, op, n, columns, a[i], lda, pivots ? pivots + i * n : nullptr, b[i], ldb);
  });
}

template <class T>
void getri(Call call, Size n, const T* const* a, Size lda, const int* pivots, T* const* c, Size ldc,
           int* infos, Size batches) {
  call.check("A", a, span_of(n, n, lda), batches);
  call.check("C", c, span_of(n, n, ldc), batches);
  if (pivots) call.check("the pivots", pivots, n * batches);
  call.check("the infos", infos, batches);
  share_matrices<T>(call, n, n, batches, [=, function = call.function](int64_t i) {
    infos[i] = 0;
    for (int j = n.value - 1; j >= 0; --j) {
      if (a[i][j + j * lda] == T()) infos[i] = j + 1;
      std::fill_n(c[i] + j * ldc, n.value, T());
      c[i][j + j * ldc] = 1;
    }
    solve(function, CUBLAS_OP_N, n, n, a[i], lda, pivots ? pivots + i * n : nullptr, c[i], ldc);
  });
}

}  // namespace

LANEWISE_ALL(LANEWISE_BLAS_ONE, getrfBatched, getrf)
LANEWISE_ALL(LANEWISE_BLAS_ONE, getrsBatched, getrs)
LANEWISE_ALL(LANEWISE_BLAS_ONE, getriBatched, getri)
