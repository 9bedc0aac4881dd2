// What both pseudorandom generators are asked for.
#pragma once

#include <curand_kernel.h>

#include "../scramble.h"

// Numbers of every length up to 64 bits.
__device__ inline unsigned long long wide(int thread, int which) {
  const unsigned long long bits =
      1ull * scramble(thread * 7 + which) << 32 | scramble(thread + which);
  return thread < 2 ? -thread : bits >> (thread * (2 * which + 1)) % 64;
}

template <class State>
__global__ void seed(State* states) {
  const int i = thread_number();
  curand_init(wide(i, 0), wide(i, 1), wide(i, 2), &states[i]);
}

template <class State>
__global__ void draw(State* states, unsigned (*words)[12], float (*uniform)[2],
                     double (*uniform_doubles)[2], float (*normal)[12],
                     double (*normal_doubles)[12]) {
  const int i = thread_number();
  State state = states[i];
  for (int k = 0; k < 7; ++k) words[i][k] = curand(&state);
  skipahead(wide(i, 3), &state);
  words[i][7] = curand(&state);
  skipahead_sequence(wide(i, 4), &state);
  words[i][8] = curand(&state);
  for (float& x : uniform[i]) x = curand_uniform(&state);
  for (double& x : uniform_doubles[i]) x = curand_uniform_double(&state);

  // Odd counts leave a spare number behind, which only the same distribution may take.
  float* x = normal[i];
  double* y = normal_doubles[i];
  for (int k = 0; k < 3; ++k) x[k] = curand_normal(&state), y[k] = curand_normal_double(&state);
  for (int k = 3; k < 6; ++k) {
    x[k] = curand_log_normal(&state, 0.5f, 0.25f);
    y[k] = curand_log_normal_double(&state, 0.5, 0.25);
  }
  *(float2*)(x + 6) = curand_normal2(&state);
  *(float2*)(x + 8) = curand_log_normal2(&state, -1, 0.5f);
  *(double2*)(y + 6) = curand_normal2_double(&state);
  *(double2*)(y + 8) = curand_log_normal2_double(&state, -1, 0.5);
  states[i] = state;
  for (int k = 10; k < 12; ++k) {
    x[k] = curand_normal(&states[i]);
    y[k] = curand_normal_double(&states[i]);
  }
  words[i][9] = curand(&states[i]);
  words[i][10] = sizeof(State);
  words[i][11] = alignof(State);
}
