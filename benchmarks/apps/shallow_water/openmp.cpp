/* Long waves in a harbour basin with an uneven bed (OpenMP version): the 2D shallow water equations
 * by finite volumes, with Rusanov fluxes, bottom friction and Heun's second-order Runge-Kutta
 * method. The west side is open to a periodic swell and the other three are walls. The time step
 * follows from the CFL condition. Arrays have one layer of ghost cells. */
#include <math.h>
#include <stdio.h>
#include <string.h>

#include <chrono>
#include <vector>

typedef float real;

struct Params {
  int nx, ny, pitch;
  real dx, g, friction, cfl, swell, omega;
};
struct State {
  real *h, *hu, *hv;
}; /* also used for fluxes */

static inline real larger(real a, real b) { return a > b ? a : b; }

static real max_wave_speed(Params p, State q) {
  real s = 0;
#pragma omp parallel for reduction(max : s) firstprivate(p, q)
  for (int j = 1; j <= p.ny; j++) {
#pragma omp simd reduction(max : s)
    for (int c = j * p.pitch + 1; c < j * p.pitch + p.nx + 1; c++)
      s = larger(s, larger(fabsf(q.hu[c]), fabsf(q.hv[c])) / q.h[c] + sqrtf(p.g * q.h[c]));
  }
  return s;
}

static inline void mirror(State q, int ghost, int cell, real su, real sv) {
  q.h[ghost] = q.h[cell];
  q.hu[ghost] = su * q.hu[cell];
  q.hv[ghost] = sv * q.hv[cell];
}

static void fill_ghosts(Params p, State q, const real* bed, double t) {
  real eta = p.swell * (real)sin(p.omega * t);
  for (int j = 1; j <= p.ny; j++) {
    int w = j * p.pitch;
    q.h[w] = eta - bed[w];
    q.hu[w] = eta * sqrtf(-p.g * bed[w]);
    q.hv[w] = 0;
    mirror(q, w + p.nx + 1, w + p.nx, -1, 1);
  }
  for (int i = 1; i <= p.nx; i++) {
    mirror(q, i, p.pitch + i, 1, -1);
    mirror(q, (p.ny + 1) * p.pitch + i, p.ny * p.pitch + i, 1, -1);
  }
}

static void primitives(State q, real g, real* __restrict u, real* __restrict v,
                       real* __restrict celerity, int count) {
#pragma omp parallel for simd firstprivate(q)
  for (int c = 0; c < count; c++) {
    real h = q.h[c];
    u[c] = q.hu[c] / h;
    v[c] = q.hv[c] / h;
    celerity[c] = sqrtf(g * h);
  }
}

/* The flux through the east (axis 0) or north (axis 1) face of each cell. Diffusing the surface
 * h + bed, and not the depth, keeps a lake at rest. The pressure gradient is left to update(). */
static void flux(Params p, int axis, State q, const real* __restrict un,
                 const real* __restrict celerity, const real* __restrict bed, State f) {
  const int stride = axis ? p.pitch : 1;
  const real* qn = axis ? q.hv : q.hu;
#pragma omp parallel for firstprivate(p, q, f)
  for (int j = 1 - axis; j <= p.ny; j++) {
#pragma omp simd
    for (int l = j * p.pitch + axis; l < j * p.pitch + p.nx + 1; l++) {
      int r = l + stride;
      real a = larger(fabsf(un[l]) + celerity[l], fabsf(un[r]) + celerity[r]);
      f.h[l] = 0.5f * (qn[l] + qn[r] - a * ((q.h[r] + bed[r]) - (q.h[l] + bed[l])));
      f.hu[l] = 0.5f * (q.hu[l] * un[l] + q.hu[r] * un[r] - a * (q.hu[r] - q.hu[l]));
      f.hv[l] = 0.5f * (q.hv[l] * un[l] + q.hv[r] * un[r] - a * (q.hv[r] - q.hv[l]));
    }
  }
}

/* out = (1 - wt) * old + wt * (q + dt * dq/dt). out may be old, but not q. */
static void update(Params p, State out, State old, State q, State f, State g,
                   const real* __restrict bed, real wt, real dt) {
  const real inv = 1.0f / p.dx;
#pragma omp parallel for firstprivate(p, out, old, q, f, g)
  for (int j = 1; j <= p.ny; j++) {
#pragma omp simd
    for (int c = j * p.pitch + 1; c < j * p.pitch + p.nx + 1; c++) {
      int w = c - 1, e = c + 1, s = c - p.pitch, n = c + p.pitch;
      real half_gh = 0.5f * p.g * q.h[c];
      real px = half_gh * ((q.h[e] + bed[e]) - (q.h[w] + bed[w]));
      real py = half_gh * ((q.h[n] + bed[n]) - (q.h[s] + bed[s]));
      real dh = -inv * (f.h[c] - f.h[w] + g.h[c] - g.h[s]);
      real dhu = -inv * (f.hu[c] - f.hu[w] + g.hu[c] - g.hu[s] + px) - p.friction * q.hu[c];
      real dhv = -inv * (f.hv[c] - f.hv[w] + g.hv[c] - g.hv[s] + py) - p.friction * q.hv[c];
      out.h[c] = (1 - wt) * old.h[c] + wt * (q.h[c] + dt * dh);
      out.hu[c] = (1 - wt) * old.hu[c] + wt * (q.hu[c] + dt * dhu);
      out.hv[c] = (1 - wt) * old.hv[c] + wt * (q.hv[c] + dt * dhv);
    }
  }
}

static double hash01(unsigned x) {
  x = (x ^ (x >> 15)) * 0x9e3779b1u;
  x = (x ^ (x >> 13)) * 0x7a3c95e7u;
  return ((x ^ (x >> 16)) >> 8) / 16777216.0;
}

int main(int argc, char** argv) {
  int nx, ny, steps;
  const char* size = argc > 1 ? argv[1] : "";
  if (!strcmp(size, "small")) {
    nx = 160;
    ny = 96;
    steps = 12000;
  } else if (!strcmp(size, "large")) {
    nx = 3072;
    ny = 2048;
    steps = 700;
  } else if (!strcmp(size, "cpu")) {
    nx = 640;
    ny = 384;
    steps = 150;
  } else {
    fprintf(stderr, "usage: %s small|large|cpu\n", argv[0]);
    return 2;
  }

  Params p = {nx, ny, nx + 2, 10.0f, 9.81f, 1e-3f, 0.4f, 0.4f, 0.05f};
  int count = (nx + 2) * (ny + 2);
  std::vector<real> storage((size_t)16 * count);
  auto array = [&](size_t k) { return &storage[k * count]; };
  State q = {array(0), array(1), array(2)}, q1 = {array(3), array(4), array(5)};
  State f = {array(6), array(7), array(8)}, g = {array(9), array(10), array(11)};
  real *bed = array(12), *u = array(13), *v = array(14), *celerity = array(15);
  for (int c = 0; c < count; c++) { /* ghost cells repeat their neighbours */
    int i = c % p.pitch, j = c / p.pitch;
    i = i < 1 ? 1 : i > nx ? nx : i;
    j = j < 1 ? 1 : j > ny ? ny : j;
    bed[c] = (real)(-8.0 + 2.0 * sin(0.06 * i) * cos(0.08 * j) + 0.1 * hash01(j * nx + i));
    q.h[c] = q1.h[c] = (real)(0.5 * cos(0.031 * i) * cos(0.023 * j)) - bed[c];
  }

  double t = 0;
  auto start = std::chrono::steady_clock::now();
  for (int step = 1; step <= steps; step++) {
    real dt = p.cfl * p.dx / max_wave_speed(p, q);
    if (!(dt > 1e-4f)) {
      fprintf(stderr, "step %d: dt = %g\n", step, dt);
      return 1;
    }
    for (int stage = 0; stage < 2; stage++) {
      State in = stage ? q1 : q, out = stage ? q : q1;
      fill_ghosts(p, in, bed, t + stage * dt);
      primitives(in, p.g, u, v, celerity, count);
      flux(p, 0, in, u, celerity, bed, f);
      flux(p, 1, in, v, celerity, bed, g);
      update(p, out, q, in, f, g, bed, stage ? 0.5f : 1.0f, dt);
    }
    t += dt;
  }
  std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  double kinetic = 0, potential = 0, entrance = 0;
  for (int j = 1; j <= ny; j++)
    for (int i = 1; i <= nx; i++) {
      int c = j * p.pitch + i;
      double eta = q.h[c] + bed[c];
      kinetic += 0.5 * (q.hu[c] * q.hu[c] + q.hv[c] * q.hv[c]) / q.h[c];
      potential += 0.5 * p.g * eta * eta;
      if (i <= 64) entrance += eta * eta;
    }
  printf("result time %.9e\n", t);
  printf("result kinetic_energy %.9e\n", kinetic / (nx * ny));
  printf("result potential_energy %.9e\n", potential / (nx * ny));
  printf("result entrance_rms_height %.9e\n", sqrt(entrance / (64 * ny)));
  printf("seconds %.6f\n", elapsed.count());
  return 0;
}
