// Philox from any seed, subsequence and offset: integers, skipping ahead, and each distribution.

#include "../draws.h"

__global__ void fours(curandStatePhilox4_32_10_t* states, uint4 (*words)[2], float4* uniform,
                      double2 (*uniform_doubles)[3], float4 (*normal)[2],
                      double2 (*normal_doubles)[4]) {
  const int i = thread_number();
  curandStatePhilox4_32_10_t state = states[i];
  words[i][0] = curand4(&state);
  uniform[i] = curand_uniform4(&state);
  normal[i][0] = curand_normal4(&state);
  normal[i][1] = curand_log_normal4(&state, 1, 0.125f);
  uniform_doubles[i][0] = curand_uniform2_double(&state);
  const auto split = [](double2* to, auto four) {
    to[0] = {four.x, four.y}, to[1] = {four.z, four.w};
  };
  split(uniform_doubles[i] + 1, curand_uniform4_double(&state));
  split(normal_doubles[i], curand_normal4_double(&state));
  split(normal_doubles[i] + 2, curand_log_normal4_double(&state, 1, 0.125));
  words[i][1] = curand4(&state);
}
