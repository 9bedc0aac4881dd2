// Molecular dynamics of a Lennard-Jones crystal in a periodic box, in reduced units (OpenMP
// version): velocity Verlet, Verlet neighbour lists rebuilt from a cell grid, and a Langevin
// thermostat that warms the crystal. The thermostat's noise is a hash of the atom and the step, and
// its friction damps rounding differences, so a run is reproducible.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <vector>

const int MAX_NEIGHBOURS = 72, CELL_CAPACITY = 40, REBUILD_EVERY = 25;

struct SimParams {
  int atoms, cellsPerSide;
  float box, dt, cutoff, listRadius, friction;
};
struct alignas(16) Vec4 {
  float x, y, z, w;
};
struct Thermo {
  double kinetic, potential, forceSq;
};

static inline float noise(unsigned x) {  // uniform, with unit variance
  x = (x ^ (x >> 15)) * 0x9e3779b1u;
  x = (x ^ (x >> 13)) * 0x7a3c95e7u;
  return 3.4641016f * (((x ^ (x >> 16)) >> 8) / 16777216.0f - 0.5f);
}

// Rounds through an integer, which vectorises where rintf does not.
static inline float nearestImage(float d, float box, float invBox) {
  return d - box * ((int)(d * invBox + 8.5f) - 8);
}

static inline int cellCoord(const SimParams& sim, float x) {
  int m = sim.cellsPerSide;
  return ((int)floorf(x / sim.box * m) + m) % m;
}

// Returns false if a cell or a list overflows.
static bool buildLists(const SimParams sim, const Vec4* __restrict pos, int* __restrict cellCount,
                       int* __restrict cellAtoms, int* __restrict neighbourCount,
                       int* __restrict neighbours) {
  const int m = sim.cellsPerSide;
  const float box = sim.box, invBox = 1.0f / box, radiusSq = sim.listRadius * sim.listRadius;
  memset(cellCount, 0, m * m * m * sizeof(int));
  for (int i = 0; i < sim.atoms; i++) {
    int cell =
        (cellCoord(sim, pos[i].z) * m + cellCoord(sim, pos[i].y)) * m + cellCoord(sim, pos[i].x);
    if (cellCount[cell] == CELL_CAPACITY) return false;
    cellAtoms[cell * CELL_CAPACITY + cellCount[cell]++] = i;
  }
  int overflow = 0;
#pragma omp parallel for reduction(+ : overflow)
  for (int i = 0; i < sim.atoms; i++) {
    const Vec4 p = pos[i];
    int cx = cellCoord(sim, p.x), cy = cellCoord(sim, p.y), cz = cellCoord(sim, p.z), found = 0;
    for (int z = cz - 1; z <= cz + 1; z++)
      for (int y = cy - 1; y <= cy + 1; y++)
        for (int x = cx - 1; x <= cx + 1; x++) {
          int cell = ((z + m) % m * m + (y + m) % m) * m + (x + m) % m;
          for (int s = 0; s < cellCount[cell]; s++) {
            int j = cellAtoms[cell * CELL_CAPACITY + s];
            float dx = nearestImage(p.x - pos[j].x, box, invBox);
            float dy = nearestImage(p.y - pos[j].y, box, invBox);
            float dz = nearestImage(p.z - pos[j].z, box, invBox);
            if (j == i || dx * dx + dy * dy + dz * dz >= radiusSq) continue;
            if (found < MAX_NEIGHBOURS)
              neighbours[i * MAX_NEIGHBOURS + found++] = j;
            else
              overflow++;
          }
        }
    neighbourCount[i] = found;
  }
  return overflow == 0;
}

// The potential is shifted so that both it and the force vanish at the cutoff.
// force.w receives the atom's share of the potential energy.
static void computeForces(const SimParams sim, const Vec4* __restrict pos,
                          const int* __restrict neighbourCount, const int* __restrict neighbours,
                          Vec4* __restrict force, float shiftA, float shiftB) {
  const float box = sim.box, invBox = 1.0f / box, cutoffSq = sim.cutoff * sim.cutoff;
#pragma omp parallel for
  for (int i = 0; i < sim.atoms; i++) {
    const float px = pos[i].x, py = pos[i].y, pz = pos[i].z, *xyz = &pos->x;
    const int* list = neighbours + i * MAX_NEIGHBOURS;
    const int count = neighbourCount[i];
    float fx = 0, fy = 0, fz = 0, energy = 0;
#pragma omp simd reduction(+ : fx, fy, fz, energy)
    for (int k = 0; k < count; k++) {
      const int j = 4 * list[k];
      float dx = nearestImage(px - xyz[j], box, invBox);
      float dy = nearestImage(py - xyz[j + 1], box, invBox);
      float dz = nearestImage(pz - xyz[j + 2], box, invBox);
      float r2 = dx * dx + dy * dy + dz * dz, inv2 = 1.0f / r2, inv6 = inv2 * inv2 * inv2;
      float inside = 0.5f + copysignf(0.5f, cutoffSq - r2);  // 1 or 0, without a branch
      float scale = inside * (24.0f * inv6 * (2.0f * inv6 - 1.0f) * inv2 - 2.0f * shiftA);
      fx += scale * dx;
      fy += scale * dy;
      fz += scale * dz;
      energy += 0.5f * inside * (4.0f * inv6 * (inv6 - 1.0f) + shiftA * r2 + shiftB);
    }
    force[i] = {fx, fy, fz, energy};
  }
}

static void kickAndDrift(const SimParams sim, Vec4* __restrict pos, Vec4* __restrict vel,
                         const Vec4* __restrict force) {
#pragma omp parallel for
  for (int i = 0; i < sim.atoms; i++) {
    Vec4 v = vel[i], f = force[i], p = pos[i];
    float h = 0.5f * sim.dt * v.w;  // vel.w is the inverse mass
    vel[i] = v = {v.x + h * f.x, v.y + h * f.y, v.z + h * f.z, v.w};
    pos[i] = {p.x + sim.dt * v.x, p.y + sim.dt * v.y, p.z + sim.dt * v.z, 0.0f};
  }
}

static void kickAndThermostat(const SimParams sim, Vec4* __restrict vel,
                              const Vec4* __restrict force, float temperature, unsigned step) {
  const float keep = expf(-sim.friction * sim.dt);
#pragma omp parallel for
  for (int i = 0; i < sim.atoms; i++) {
    Vec4 v = vel[i], f = force[i];
    float h = 0.5f * sim.dt * v.w, kick = sqrtf((1.0f - keep * keep) * temperature * v.w);
    unsigned key = 3u * i + step * 0x3c6ef373u;
    vel[i] = {keep * (v.x + h * f.x) + kick * noise(key),
              keep * (v.y + h * f.y) + kick * noise(key + 1),
              keep * (v.z + h * f.z) + kick * noise(key + 2), v.w};
  }
}

// Adds this step's energies to the running totals.
static void sampleThermo(int n, const Vec4* vel, const Vec4* force, Thermo& totals) {
  double kinetic = 0, potential = 0, forceSq = 0;
#pragma omp parallel for reduction(+ : kinetic, potential, forceSq)
  for (int i = 0; i < n; i++) {
    Vec4 v = vel[i], f = force[i];
    kinetic += 0.5f * (v.x * v.x + v.y * v.y + v.z * v.z) / v.w;
    potential += f.w;
    forceSq += f.x * f.x + f.y * f.y + f.z * f.z;
  }
  totals = {totals.kinetic + kinetic, totals.potential + potential, totals.forceSq + forceSq};
}

int main(int argc, char** argv) {
  int side, steps;  // side counts fcc unit cells
  const char* size = argc > 1 ? argv[1] : "";
  if (!strcmp(size, "small")) {
    side = 8;
    steps = 20000;
  } else if (!strcmp(size, "large")) {
    side = 64;
    steps = 1100;
  } else if (!strcmp(size, "cpu")) {
    side = 14;
    steps = 250;
  } else {
    fprintf(stderr, "usage: %s small|large|cpu\n", argv[0]);
    return 2;
  }

  const float lattice = 1.58f, cutoff = 2.0f, listRadius = 2.35f;
  const int n = 4 * side * side * side, m = (int)(side * lattice / listRadius), cells = m * m * m;
  const SimParams sim = {n, m, side * lattice, 0.005f, cutoff, listRadius, 4.0f};
  const float c6 = powf(cutoff, -6.0f),
              shiftA = 12.0f * c6 * (2.0f * c6 - 1.0f) / (cutoff * cutoff);
  const float shiftB = -4.0f * c6 * (c6 - 1.0f) - shiftA * cutoff * cutoff;

  std::vector<Vec4> pos(n), vel(n), force(n);  // a perfect lattice feels no force
  for (int i = 0; i < n; i++) {
    int b = i % 4, x = i / 4 % side, y = i / 4 / side % side, z = i / 4 / (side * side);
    pos[i] = {lattice * (x + (b == 1 || b == 2 ? 0.75f : 0.25f)),
              lattice * (y + (b == 1 || b == 3 ? 0.75f : 0.25f)),
              lattice * (z + (b >= 2 ? 0.75f : 0.25f)), 0.0f};
    vel[i] = {0.3f * noise(3 * i), 0.3f * noise(3 * i + 1), 0.3f * noise(3 * i + 2),
              i % 5 ? 1.0f : 0.5f};  // every fifth atom is a heavy isotope
  }
  std::vector<int> cellCount(cells), cellAtoms(cells * CELL_CAPACITY), count(n);
  std::vector<int> neighbours((size_t)n * MAX_NEIGHBOURS);
  Thermo totals = {0, 0, 0};

  auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < steps; step++) {
    kickAndDrift(sim, pos.data(), vel.data(), force.data());
    if (step % REBUILD_EVERY == 0 &&
        !buildLists(sim, pos.data(), cellCount.data(), cellAtoms.data(), count.data(),
                    neighbours.data())) {
      fprintf(stderr, "neighbour lists overflowed at step %d\n", step);
      return 1;
    }
    computeForces(sim, pos.data(), count.data(), neighbours.data(), force.data(), shiftA, shiftB);
    kickAndThermostat(sim, vel.data(), force.data(), 0.1f + 0.1f * step / steps, step + 1);
    sampleThermo(n, vel.data(), force.data(), totals);
  }
  std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  double twiceKinetic = 0, samples = (double)n * steps;
  for (const Vec4& v : vel) twiceKinetic += (v.x * v.x + v.y * v.y + v.z * v.z) / v.w;
  printf("result final_temperature %.9e\n", twiceKinetic / (3.0 * n));
  printf("result mean_kinetic %.9e\n", totals.kinetic / samples);
  printf("result mean_potential %.9e\n", totals.potential / samples);
  printf("result mean_square_force %.9e\n", totals.forceSq / samples);
  printf("seconds %.6f\n", elapsed.count());
  return 0;
}
