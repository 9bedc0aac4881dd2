// Random calls of each family of cuBLAS's routines, in each type, against plain loops.
// FLAGS: -std=c++20 -lcublas
#include <cublas_v2.h>

#include <numeric>

#include "matrices.h"

cublasHandle_t handle;

template <class T>
constexpr int kind = is_complex<T> ? sizeof(T) / 8 + 1 : sizeof(T) / 8;
template <class T>
using Real = std::conditional_t<kind<T> % 2 == 0, float, double>;

#define NAMED(s, d, c, z, ...)                                                         \
  CHECK(std::get<kind<T>>(std::tuple(&cublas##s, &cublas##d, &cublas##c, &cublas##z))( \
            handle, __VA_ARGS__) == 0)
#define EITHER(real, complex, ...) NAMED(S##real, D##real, C##complex, Z##complex, __VA_ARGS__)
#define BLAS(name, ...) EITHER(name, name, __VA_ARGS__)

// A factor, which is on the device if the handle's mode says so.
template <class T>
struct Factor : Stored<T> {
  Factor() : Stored<T>(random_model<T>(1, 1), 1, 0), on_host(*this->data) {}

  operator const T*() const {
    cublasPointerMode_t mode;
    cublasGetPointerMode(handle, &mode);
    return mode == CUBLAS_POINTER_MODE_HOST ? &on_host : this->data;
  }
  Model operator*(const Model& matrix) const { return this->start(0, 0) * matrix; }

  T on_host;
};

template <class Enum>
Enum one_of(int count) {
  return Enum(between(0, count - 1));
}

template <class T>
void vectors(int n) {
  const Factor<T> alpha;
  const Vector<T> x(n), y(n), z(n), w(n, between(1, 2));
  const Vector<T> result(1, 1);
  EITHER(dot, dotc, n, x.data, x.step, y.data, y.step, result.data);
  CHECK(result.holds(apply(2, x.start) * y.start));
  EITHER(dot, dotu, n, x.data, x.step, y.data, y.step, result.data);
  CHECK(result.holds(apply(1, x.start) * y.start));
  BLAS(axpy, n, alpha, x.data, x.step, y.data, y.step);
  CHECK(y.holds(alpha * x.start + y.start));
  BLAS(copy_64, n, x.data, x.step, y.data, y.step);
  BLAS(swap, n, y.data, y.step, z.data, z.step);
  CHECK(y.holds(z.start) && z.holds(x.start));

  const int odd_one = between(0, n - 1);
  Model values = w.start;
  w.data[w.place(odd_one, 0)] = narrow<T>(values(odd_one, 0) = -7);
  std::vector<double> sizes;
  for (Number v : values.values) sizes.push_back(abs(v.real()) + abs(v.imag()));
  const Vector<Real<T>> real(1, 1);
  const Vector<int> index(1, 1);
  const auto only = [](Number value) { return Model{1, 1, {value}}; };
  NAMED(Isamax, Idamax, Icamax, Izamax, n, w.data, w.step, index.data);
  CHECK(index.holds(only(odd_one + 1)));
  NAMED(Isamin, Idamin, Icamin, Izamin, n, w.data, w.step, index.data);
  CHECK(index.holds(only(std::min_element(sizes.begin(), sizes.end()) - sizes.begin() + 1)));
  NAMED(Sasum, Dasum, Scasum, Dzasum, n, w.data, w.step, real.data);
  CHECK(real.holds(only(std::accumulate(sizes.begin(), sizes.end(), 0.0))));
  NAMED(Snrm2, Dnrm2, Scnrm2, Dznrm2, n, w.data, w.step, real.data);
  CHECK(real.holds(only(sqrt((apply(2, values) * values)(0, 0))), 1e-6));
  BLAS(scal, n, alpha, w.data, w.step);
  CHECK(w.holds(alpha * values));

  const Factor<Real<T>> cosine, sine;
  const Vector<T> u(n), v(n);
  NAMED(Srot, Drot, Csrot, Zdrot, n, u.data, u.step, v.data, v.step, cosine, sine);
  CHECK(u.holds(cosine * u.start + sine * v.start));
  CHECK(v.holds(cosine * v.start + -1 * (sine * u.start)));
}

Model band_storage(const Model& a, int below, int above) {
  return model(below + above + 1, a.columns, [&](int i, int j) {
    const int row = i - above + j;
    return row >= 0 && row < a.rows ? a(row, j) : 0;
  });
}

Model within_band(const Model& a, int below, int above) {
  return model(a.rows, a.columns,
               [&](int i, int j) { return i - j <= below && j - i <= above ? a(i, j) : 0; });
}

bool is_stored(cublasFillMode_t fill, int i, int j) {
  return fill == CUBLAS_FILL_MODE_LOWER ? i >= j : i <= j;
}

// `inside` in the triangle, and `outside` elsewhere.
Model merge(cublasFillMode_t fill, const Model& inside, const Model& outside) {
  return model(inside.rows, inside.rows,
               [&](int i, int j) { return is_stored(fill, i, j) ? inside(i, j) : outside(i, j); });
}

Model packed(cublasFillMode_t fill, const Model& a) {
  Model all{a.rows * (a.rows + 1) / 2, 1, {}};
  for (int j = 0; j < a.rows; ++j)
    for (int i = 0; i < a.rows; ++i)
      if (is_stored(fill, i, j)) all.values.push_back(a(i, j));
  return all;
}

template <class T>
Model hermitian(int n, int op = 2) {
  const Model half = random_model<T>(n, n);
  return half + apply(op, half);
}

template <class T>
void general_matrices(int m, int n) {
  const Factor<T> alpha, beta;
  const auto op = one_of<cublasOperation_t>(3);
  const int below = between(0, m - 1), above = between(0, n - 1);
  const Matrix<T> a(m, n), band(band_storage(a.start, below, above));
  const Vector<T> x(op ? m : n), y(op ? n : m), z(op ? n : m), u(m), v(n);
  BLAS(gemv, op, m, n, alpha, a.data, a.ld, x.data, x.step, beta, y.data, y.step);
  CHECK(y.holds(alpha * (apply(op, a.start) * x.start) + beta * y.start));
  BLAS(gbmv, op, m, n, below, above, alpha, band.data, band.ld, x.data, x.step, beta, z.data,
       z.step);
  CHECK(
      z.holds(alpha * (apply(op, within_band(a.start, below, above)) * x.start) + beta * z.start));

  const Matrix<T> b(op ? n : m, op ? m : n), c(m, n);
  BLAS(geam, CUBLAS_OP_N, op, m, n, alpha, a.data, a.ld, beta, b.data, b.ld, c.data, c.ld);
  CHECK(c.holds(alpha * a.start + beta * apply(op, b.start)));
  BLAS(dgmm, CUBLAS_SIDE_RIGHT, m, n, a.data, a.ld, v.data, v.step, c.data, c.ld);
  CHECK(c.holds(model(m, n, [&](int i, int j) { return a.start(i, j) * v.start(j, 0); })));
  EITHER(ger, gerc, m, n, alpha, u.data, u.step, v.data, v.step, a.data, a.ld);
  CHECK(a.holds(alpha * (u.start * apply(2, v.start)) + a.start));
}

template <class T>
void hermitian_matrices(int n, int k) {
  const Factor<T> alpha, beta;
  const Factor<Real<T>> real, other_real;
  const auto fill = one_of<cublasFillMode_t>(2);
  const Model h = hermitian<T>(n), junk = random_model<T>(n, n), stored = merge(fill, h, junk);
  const int width = between(0, n - 1);
  const Matrix<T> a(stored), list(packed(fill, h));
  const Matrix<T> band(band_storage(h, fill ? 0 : width, fill ? width : 0));
  const Vector<T> x(n), y(n), u(n), v(n);
  EITHER(symv, hemv, fill, n, alpha, a.data, a.ld, x.data, x.step, beta, u.data, u.step);
  CHECK(u.holds(alpha * (h * x.start) + beta * u.start));
  EITHER(spmv, hpmv, fill, n, alpha, list.data, x.data, x.step, beta, v.data, v.step);
  CHECK(v.holds(alpha * (h * x.start) + beta * v.start));
  const Vector<T> w(n);
  EITHER(sbmv, hbmv, fill, n, width, alpha, band.data, band.ld, x.data, x.step, beta, w.data,
         w.step);
  CHECK(w.holds(alpha * (within_band(h, width, width) * x.start) + beta * w.start));

  const auto side = one_of<cublasSideMode_t>(2);
  const Matrix<T> b(side ? k : n, side ? n : k), c(side ? k : n, side ? n : k);
  EITHER(symm, hemm, side, fill, b.start.rows, b.start.columns, alpha, a.data, a.ld, b.data, b.ld,
         beta, c.data, c.ld);
  CHECK(c.holds(alpha * (side ? b.start * h : h * b.start) + beta * c.start));

  const Model cross = alpha * (x.start * apply(2, y.start));
  const Model updated = h + real * (x.start * apply(2, x.start)) + cross + apply(2, cross);
  EITHER(syr, her, fill, n, real, x.data, x.step, a.data, a.ld);
  EITHER(syr2, her2, fill, n, alpha, x.data, x.step, y.data, y.step, a.data, a.ld);
  CHECK(a.holds(merge(fill, updated, junk)));
  EITHER(spr, hpr, fill, n, real, x.data, x.step, list.data);
  EITHER(spr2, hpr2, fill, n, alpha, x.data, x.step, y.data, y.step, list.data);
  CHECK(list.holds(packed(fill, updated)));

  const auto op = side ? CUBLAS_OP_C : CUBLAS_OP_N;
  const Matrix<T> d(stored), e(stored), f(b.start.rows, b.start.columns), g(stored);
  const Model left = apply(op, b.start), both = alpha * (left * apply(2, apply(op, f.start)));
  EITHER(syrk, herk, fill, op, n, k, real, b.data, b.ld, other_real, d.data, d.ld);
  CHECK(d.holds(merge(fill, real * (left * apply(2, left)) + other_real * h, junk)));
  EITHER(syr2k, her2k, fill, op, n, k, alpha, b.data, b.ld, f.data, f.ld, real, e.data, e.ld);
  CHECK(e.holds(merge(fill, both + apply(2, both) + real * h, junk)));
  BLAS(syrk, fill, cublasOperation_t(side), n, k, alpha, b.data, b.ld, beta, g.data, g.ld);
  CHECK(g.holds(
      merge(fill, alpha * (apply(side, b.start) * apply(!side, b.start)) + beta * h, junk)));
}

// Each solve undoes a product. A narrow band keeps the numbers small.
template <class T>
void triangles(int n, int k) {
  const auto fill = one_of<cublasFillMode_t>(2);
  const auto op = one_of<cublasOperation_t>(3);
  const auto diagonal = one_of<cublasDiagType_t>(2);
  const int width = std::min(n - 1, 2), below = fill ? 0 : width, above = fill ? width : 0;
  Model stored = within_band(random_model<T>(n, n), below, above), t = stored;
  for (int i = 0; i < n; ++i) stored(i, i) = 2, t(i, i) = diagonal ? 1 : 2;
  const Matrix<T> a(merge(fill, stored, random_model<T>(n, n)));
  const Matrix<T> band(band_storage(stored, below, above)), list(packed(fill, stored));
  const Vector<T> x(n);
  const Model product = apply(op, t) * x.start;
  BLAS(trmv, fill, op, diagonal, n, a.data, a.ld, x.data, x.step);
  CHECK(x.holds(product));
  BLAS(tbsv, fill, op, diagonal, n, width, band.data, band.ld, x.data, x.step);
  BLAS(tpmv, fill, op, diagonal, n, list.data, x.data, x.step);
  CHECK(x.holds(product));
  BLAS(trsv, fill, op, diagonal, n, a.data, a.ld, x.data, x.step);
  BLAS(tbmv, fill, op, diagonal, n, width, band.data, band.ld, x.data, x.step);
  BLAS(tpsv, fill, op, diagonal, n, list.data, x.data, x.step);
  CHECK(x.holds(x.start));

  const Factor<T> alpha;
  const auto side = one_of<cublasSideMode_t>(2);
  const int rows = side ? k : n, columns = side ? n : k;
  const Matrix<T> b(rows, columns), c(rows, columns);
  BLAS(trmm, side, fill, op, diagonal, rows, columns, alpha, a.data, a.ld, b.data, b.ld, c.data,
       c.ld);
  CHECK(c.holds(alpha * (side ? b.start * apply(op, t) : apply(op, t) * b.start)));
  T** table = managed<T*>(2);
  table[0] = a.data, table[1] = c.data;
  if (between(0, 1)) {
    BLAS(trsm, side, fill, op, diagonal, rows, columns, alpha, a.data, a.ld, c.data, c.ld);
  } else {
    BLAS(trsmBatched, side, fill, op, diagonal, rows, columns, alpha, table, a.ld, table + 1, c.ld,
         1);
  }
  CHECK(c.holds(alpha * (alpha * b.start)));
}

// The matrices of a batch stand side by side.
template <class T>
void products(int m, int n, int k, int batches) {
  const Factor<T> alpha, beta;
  const auto op_a = one_of<cublasOperation_t>(3), op_b = one_of<cublasOperation_t>(3);
  const int a_columns = op_a ? m : k, b_columns = op_b ? k : n;
  const Matrix<T> a(op_a ? k : m, a_columns * batches), b(op_b ? n : k, b_columns),
      c(m, n * batches);
  const Matrix<T> d(c.start);
  Model expected = beta * c.start;
  T** tables = managed<T*>(3 * batches);
  for (int z = 0; z < batches; ++z) {
    const Model part =
        model(a.start.rows, a_columns, [&](int i, int j) { return a.start(i, z * a_columns + j); });
    const Model product = alpha * (apply(op_a, part) * apply(op_b, b.start));
    for (int i = 0; i < m * n; ++i) expected.values[z * m * n + i] += product.values[i];
    tables[z] = a.data + z * a_columns * a.ld;
    tables[batches + z] = b.data;
    tables[2 * batches + z] = d.data + z * n * d.ld;
  }
  if (batches == 1) {
    BLAS(gemm, op_a, op_b, m, n, k, alpha, a.data, a.ld, b.data, b.ld, beta, c.data, c.ld);
  } else {
    BLAS(gemmStridedBatched, op_a, op_b, m, n, k, alpha, a.data, a.ld, a_columns * a.ld, b.data,
         b.ld, 0, beta, c.data, c.ld, n * c.ld, batches);
  }
  BLAS(gemmBatched, op_a, op_b, m, n, k, alpha, tables, a.ld, tables + batches, b.ld, beta,
       tables + 2 * batches, d.ld, batches);
  CHECK(c.holds(expected) && d.holds(expected));
}

template <class T>
void factors(int n, bool pivots) {
  Model values = random_model<T>(n, n);
  for (int i = 0; i < n; ++i) values(i, pivots ? n - 1 - i : i) = 4 * n;
  const Model x = random_model<T>(n, 2);
  const Matrix<T> a(values), b(values * x), inverse(n, n);
  T** table = managed<T*>(3);
  table[0] = a.data, table[1] = b.data, table[2] = inverse.data;
  int *rows = pivots ? managed<int>(n) : nullptr, *info = managed<int>(2), host_info = -1;
  BLAS(getrfBatched, n, table, a.ld, rows, info, 1);
  BLAS(getrsBatched, CUBLAS_OP_N, n, 2, table, a.ld, rows, table + 1, b.ld, &host_info, 1);
  BLAS(getriBatched, n, table, a.ld, rows, table + 2, inverse.ld, info + 1, 1);
  CHECK(b.holds(x, 1e-5) && info[0] == 0 && info[1] == 0 && host_info == 0);
  const Model found =
      model(n, n, [&](int i, int j) { return widen(inverse.data[inverse.place(i, j)]); });
  CHECK(b.holds(found * b.start, 1e-4));
}

template <class T>
void all_routines() {
  for (int round = 0; round < 12; ++round) {
    CHECK(cublasSetPointerMode(handle, cublasPointerMode_t(round % 2)) == 0);
    // The last rounds are large enough for threads to share.
    const auto size = [&](int large) { return round < 10 ? between(1, 9) : large + between(0, 9); };
    vectors<T>(size(70'000));
    general_matrices<T>(size(600), size(150));
    hermitian_matrices<T>(size(20), size(140));
    triangles<T>(size(1), size(300));
    products<T>(size(140), size(40), round == 0 ? 0 : size(30), between(1, 3));
    factors<T>(size(10), round % 3 != 0);
  }
}

int main() {
  CHECK(cublasCreate(&handle) == 0);
  all_routines<float>();
  all_routines<double>();
  all_routines<cuComplex>();
  all_routines<cuDoubleComplex>();
  return report();
}
