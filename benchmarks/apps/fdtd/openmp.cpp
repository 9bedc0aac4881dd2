// 3D finite-difference time-domain solver for Maxwell's equations on a Yee grid (OpenMP version).
// A short dipole antenna radiates next to a lossy dielectric sphere. First-order Mur conditions
// absorb the outgoing waves, and a monitor plane accumulates the Fourier transform of Ez.
// Units: dx = c = eps0 = mu0 = 1.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

constexpr float DT = 0.5f;
constexpr double OMEGA = 0.3;
constexpr int DIPOLE_CELLS = 5;

// h -= dt * (da/dsa - db/dsb), for i < ni, j < nj, k < nk.
static void update_h(float* __restrict h, const float* __restrict a, int sa,
                     const float* __restrict b, int sb, int n, int ni, int nj, int nk) {
#pragma omp parallel for
  for (int k = 0; k < nk; k++)
    for (int j = 0; j < nj; j++) {
      const int row = (k * n + j) * n;
#pragma omp simd
      for (int c = row; c < row + ni; c++) h[c] -= DT * ((a[c + sa] - a[c]) - (b[c + sb] - b[c]));
    }
}

// e = ca * e + cb * (da/dsa - db/dsb), from (i0, j0, k0) up to the far walls.
static void update_e(float* __restrict e, const float* __restrict a, int sa,
                     const float* __restrict b, int sb, const float* __restrict ca,
                     const float* __restrict cb, int n, int i0, int j0, int k0) {
#pragma omp parallel for
  for (int k = k0; k < n - 1; k++)
    for (int j = j0; j < n - 1; j++) {
      const int row = (k * n + j) * n;
#pragma omp simd
      for (int c = row + i0; c < row + n - 1; c++) {
        float curl = (a[c] - a[c - sa]) - (b[c] - b[c - sb]);
        e[c] = ca[c] * e[c] + cb[c] * curl;
      }
    }
}

static inline void mur(float* e, float* saved, int wall, int inner) {
  const float coef = (DT - 1.0f) / (DT + 1.0f);
  float now = e[inner];
  e[wall] = *saved + coef * (now - e[wall]);
  *saved = now;
}

// Treats two opposite walls. eu and ev are the tangential components, su and sv their strides, and
// sn the stride of the normal. `saved` holds last step's values one cell inside.
static void absorb(float* __restrict eu, float* __restrict ev, float* __restrict saved, int n,
                   int su, int sv, int sn) {
#pragma omp parallel for
  for (int v = 0; v < n - 1; v++)
    for (int side = 0; side < 2; side++)
      for (int u = 0; u < n - 1; u++) {
        int wall = u * su + v * sv + (side ? (n - 1) * sn : 0);
        int inner = side ? wall - sn : wall + sn;
        float* s = saved + 2 * side * n * n + v * n + u;
        if (v > 0) mur(eu, s, wall, inner);
        if (u > 0) mur(ev, s + n * n, wall, inner);
      }
}

static void monitor_dft(float* __restrict re, float* __restrict im, const float* __restrict plane,
                        int count, float cos_wt, float sin_wt) {
#pragma omp parallel for simd
  for (int c = 0; c < count; c++) {
    re[c] += plane[c] * cos_wt;
    im[c] -= plane[c] * sin_wt;
  }
}

static double sum_squares(const float* x, const float* y, const float* z, int count) {
  double sum = 0.0;
#pragma omp parallel for simd reduction(+ : sum)
  for (int c = 0; c < count; c++) sum += x[c] * x[c] + y[c] * y[c] + z[c] * z[c];
  return sum;
}

static float hash01(unsigned x) {
  x = (x ^ (x >> 15)) * 0x9e3779b1u;
  x = (x ^ (x >> 13)) * 0x7a3c95e7u;
  return ((x ^ (x >> 16)) >> 8) / 16777216.0f;
}

int main(int argc, char** argv) {
  int n, steps;
  const char* size = argc > 1 ? argv[1] : "";
  if (!strcmp(size, "small")) {
    n = 32;
    steps = 15000;
  } else if (!strcmp(size, "large")) {
    n = 256;
    steps = 850;
  } else if (!strcmp(size, "cpu")) {
    n = 96;
    steps = 250;
  } else {
    fprintf(stderr, "usage: %s small|large|cpu\n", argv[0]);
    return 2;
  }

  const int cells = n * n * n, nn = n * n;
  std::vector<float> ca(cells), cb(cells), ex(cells), ey(cells), ez(cells), hx(cells);
  for (int c = 0; c < cells; c++) {
    int dx = c % n - 2 * n / 3, dy = c / n % n - n / 2 - 2, dz = c / nn - n / 2 + 1;
    bool inside = dx * dx + dy * dy + dz * dz < nn / 36;
    float eps = inside ? 2.5f + 0.5f * hash01(c) : 1.0f;
    float loss = (inside ? 0.04f : 0.002f) * DT / (2.0f * eps);
    ca[c] = (1.0f - loss) / (1.0f + loss);
    cb[c] = DT / eps / (1.0f + loss);
    hx[c] = 1e-6f * (hash01(cells + c) - 0.5f);  // a faint thermal background
  }
  std::vector<float> hy = hx, hz = hx, saved(12 * nn), dft_re(nn), dft_im(nn);
  double electric = 0, magnetic = 0, energy_sum = 0;

  auto start = std::chrono::steady_clock::now();
  for (int step = 1; step <= steps; step++) {
    double t = step * (double)DT;
    update_h(hx.data(), ez.data(), n, ey.data(), nn, n, n, n - 1, n - 1);
    update_h(hy.data(), ex.data(), nn, ez.data(), 1, n, n - 1, n, n - 1);
    update_h(hz.data(), ey.data(), 1, ex.data(), n, n, n - 1, n - 1, n);
    update_e(ex.data(), hz.data(), n, hy.data(), nn, ca.data(), cb.data(), n, 0, 1, 1);
    update_e(ey.data(), hx.data(), nn, hz.data(), 1, ca.data(), cb.data(), n, 1, 0, 1);
    update_e(ez.data(), hy.data(), 1, hx.data(), n, ca.data(), cb.data(), n, 1, 1, 0);

    // A sinusoidal current along z, switched on smoothly.
    float current = (float)((1.0 - exp(-t * t / 400.0)) * sin(OMEGA * t));
    for (int d = 0; d < DIPOLE_CELLS; d++)
      ez[((n / 2 - DIPOLE_CELLS / 2 + d) * n + n / 2) * n + n / 3] += current;

    absorb(ey.data(), ez.data(), &saved[0], n, n, nn, 1);
    absorb(ex.data(), ez.data(), &saved[4 * nn], n, 1, nn, n);
    absorb(ex.data(), ey.data(), &saved[8 * nn], n, 1, n, nn);
    monitor_dft(dft_re.data(), dft_im.data(), &ez[n / 2 * nn], nn, (float)cos(OMEGA * t),
                (float)sin(OMEGA * t));
    if (step % 50 == 0) {
      electric = 0.5 * sum_squares(ex.data(), ey.data(), ez.data(), cells);
      magnetic = 0.5 * sum_squares(hx.data(), hy.data(), hz.data(), cells);
      energy_sum += electric + magnetic;
    }
  }
  std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  double amplitude = 0;
  for (int c = 0; c < nn; c++) amplitude += hypot((double)dft_re[c], (double)dft_im[c]);
  printf("result electric_energy %.9e\n", electric);
  printf("result magnetic_energy %.9e\n", magnetic);
  printf("result mean_energy %.9e\n", energy_sum / (steps / 50));
  printf("result monitor_amplitude %.9e\n", amplitude / steps);
  printf("seconds %.6f\n", elapsed.count());
  return 0;
}
