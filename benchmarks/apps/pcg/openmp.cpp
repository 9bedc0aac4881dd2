// Transient heat conduction in a block of heterogeneous material under a moving heat source
// (OpenMP version). Each backward Euler step solves (I + dt K) T = T_old + dt q with the
// Jacobi-preconditioned conjugate gradient method. The matrix is stored in CSR form.
#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <string>
#include <vector>

namespace {

constexpr int kMaxIterations = 1000;
constexpr double kDt = 8.0;
constexpr double kTolerance = 1e-8;

struct CsrMatrix {
  int rows;
  std::vector<int> rowStart, column;
  std::vector<double> value, invDiag;
};

void spmv(const CsrMatrix& a, const double* __restrict x, double* __restrict y) {
  const int* __restrict rowStart = a.rowStart.data();
  const int* __restrict column = a.column.data();
  const double* __restrict value = a.value.data();
#pragma omp parallel for
  for (int row = 0; row < a.rows; ++row) {
    double sum = 0.0;
    for (int k = rowStart[row]; k < rowStart[row + 1]; ++k) sum += value[k] * x[column[k]];
    y[row] = sum;
  }
}

void xpay(int n, const double* __restrict x, double beta, double* __restrict y) {
#pragma omp parallel for simd
  for (int i = 0; i < n; ++i) y[i] = x[i] + beta * y[i];
}

double dot(int n, const double* x, const double* y) {
  double sum = 0.0;
#pragma omp parallel for simd reduction(+ : sum)
  for (int i = 0; i < n; ++i) sum += x[i] * y[i];
  return sum;
}

// z = D^-1 r. Returns r . z.
double applyJacobi(int n, const double* __restrict invDiag, const double* __restrict r,
                   double* __restrict z) {
  double rz = 0.0;
#pragma omp parallel for simd reduction(+ : rz)
  for (int i = 0; i < n; ++i) {
    z[i] = invDiag[i] * r[i];
    rz += r[i] * z[i];
  }
  return rz;
}

// Moves x and r along the search direction. Returns r . r.
double advance(int n, double alpha, const double* __restrict p, const double* __restrict ap,
               double* __restrict x, double* __restrict r) {
  double rr = 0.0;
#pragma omp parallel for simd reduction(+ : rr)
  for (int i = 0; i < n; ++i) {
    x[i] += alpha * p[i];
    r[i] -= alpha * ap[i];
    rr += r[i] * r[i];
  }
  return rr;
}

// The source circles the centre of the block.
void buildRhs(int side, double time, const double* __restrict temperature, double* __restrict rhs) {
  const double cx = 0.5 + 0.25 * std::cos(0.05 * time), cy = 0.5 + 0.25 * std::sin(0.05 * time);
#pragma omp parallel for
  for (int k = 0; k < side; ++k)
    for (int j = 0; j < side; ++j)
      for (int i = 0; i < side; ++i) {
        double x = (i + 0.5) / side - cx, y = (j + 0.5) / side - cy, z = (k + 0.5) / side - 0.5;
        int c = (k * side + j) * side + i;
        rhs[c] = temperature[c] + kDt / (1.0 + 200.0 * (x * x + y * y + z * z));
      }
}

class PcgSolver {
 public:
  explicit PcgSolver(const CsrMatrix& a) : a_(a), r_(a.rows), z_(a.rows), p_(a.rows), ap_(a.rows) {}

  // Improves the guess in x, and returns the number of iterations.
  int solve(const double* b, double* x) {
    const int n = a_.rows;
    double *r = r_.data(), *z = z_.data(), *p = p_.data(), *ap = ap_.data();
    const double target = kTolerance * kTolerance * dot(n, b, b);
    spmv(a_, x, r);
    xpay(n, b, -1.0, r);
    double rz = applyJacobi(n, a_.invDiag.data(), r, p);
    for (int iteration = 1; iteration <= kMaxIterations; ++iteration) {
      spmv(a_, p, ap);
      double alpha = rz / dot(n, p, ap);
      if (advance(n, alpha, p, ap, x, r) < target) return iteration;
      double rzNew = applyJacobi(n, a_.invDiag.data(), r, z);
      xpay(n, z, rzNew / rz, p);
      rz = rzNew;
    }
    return kMaxIterations;
  }

 private:
  const CsrMatrix& a_;
  std::vector<double> r_, z_, p_, ap_;
};

double conductivity(std::uint32_t cell) {
  std::uint32_t h = (cell + 17u) * 0x9e3779b1u;
  h = (h ^ (h >> 15)) * 0x7a3c95e7u;
  double u = ((h ^ (h >> 14)) >> 8) / 16777216.0;
  return 0.2 + 3.0 * u * u;
}

}  // namespace

int main(int argc, char** argv) {
  const std::string size = argc > 1 ? argv[1] : "";
  int side, steps;
  if (size == "small") {
    side = 24;
    steps = 120;
  } else if (size == "large") {
    side = 160;
    steps = 20;
  } else if (size == "cpu") {
    side = 64;
    steps = 3;
  } else {
    std::fprintf(stderr, "usage: %s small|large|cpu\n", argv[0]);
    return 2;
  }

  // Seven-point finite volumes with harmonic face conductivities; the walls are held at zero.
  const int n = side * side * side;
  CsrMatrix a{n, {0}, {}, {}, {}};
  for (int i = 0; i < n; ++i) {
    const int coord[3] = {i % side, i / side % side, i / (side * side)};
    const int stride[3] = {1, side, side * side};
    const double ki = conductivity(i);
    double diagonal = 1.0;
    for (int face = 0; face < 6; ++face) {
      int axis = face / 2, sign = face % 2 ? 1 : -1;
      if (coord[axis] + sign < 0 || coord[axis] + sign >= side) {
        diagonal += 2.0 * kDt * ki;
        continue;
      }
      int j = i + sign * stride[axis];
      double kj = conductivity(j), coupling = 2.0 * kDt * (ki * kj) / (ki + kj);
      a.column.push_back(j);
      a.value.push_back(-coupling);
      diagonal += coupling;
    }
    a.column.push_back(i);
    a.value.push_back(diagonal);
    a.invDiag.push_back(1.0 / diagonal);
    a.rowStart.push_back(static_cast<int>(a.column.size()));
  }

  std::vector<double> temperature(n), rhs(n);
  PcgSolver solver(a);
  int iterations = 0;

  const auto start = std::chrono::steady_clock::now();
  for (int step = 1; step <= steps; ++step) {
    buildRhs(side, step * kDt, temperature.data(), rhs.data());
    iterations += solver.solve(rhs.data(), temperature.data());
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  double heat = 0.0, peak = 0.0;
  for (double t : temperature) {
    heat += t;
    peak = std::max(peak, t);
  }
  std::printf("result mean_temperature %.9e\n", heat / n);
  std::printf("result peak_temperature %.9e\n", peak);
  std::printf("result iterations %.9e\n", static_cast<double>(iterations));
  std::printf("seconds %.6f\n", elapsed.count());
  return 0;
}
