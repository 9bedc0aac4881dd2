#include <math.h>

#define LANES 16

// A body is x, y, z and mass; n is a multiple of LANES.
void nbody(const float (*bodies)[4], float (*accel)[4], int n, float softening2) {
#pragma omp parallel for
  for (int first = 0; first < n; first += LANES) {
    float self[3][LANES], sum[3][LANES] = {0};
    for (int i = 0; i < LANES; i++) {
      for (int axis = 0; axis < 3; axis++) self[axis][i] = bodies[first + i][axis];
    }
    for (int j = 0; j < n; j++) {
#pragma omp simd
      for (int i = 0; i < LANES; i++) {
        float dx = bodies[j][0] - self[0][i];
        float dy = bodies[j][1] - self[1][i];
        float dz = bodies[j][2] - self[2][i];
        float inv_dist = 1.0f / sqrtf(dx * dx + dy * dy + dz * dz + softening2);
        float pull = bodies[j][3] * inv_dist * inv_dist * inv_dist;
        sum[0][i] += dx * pull;
        sum[1][i] += dy * pull;
        sum[2][i] += dz * pull;
      }
    }
    for (int i = 0; i < LANES; i++) {
      for (int axis = 0; axis < 3; axis++) accel[first + i][axis] = sum[axis][i];
    }
  }
}
