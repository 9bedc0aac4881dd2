// Sobol sequences of 32 and 64 bits, plain and scrambled, from arbitrary direction vectors.

#include <curand_kernel.h>

#include "../../scramble.h"

template <class State, class Word>
__device__ void draw(State& state, Word skipped, unsigned long long* words, double* uniform,
                     float* normal, double* normal_doubles) {
  words[0] = curand(&state);
  skipahead(skipped, &state);
  words[1] = curand(&state);
  words[2] = sizeof(State);
  uniform[0] = curand_uniform(&state);
  uniform[1] = curand_uniform_double(&state);
  normal[0] = curand_normal(&state);
  normal[1] = curand_log_normal(&state, 0.5f, 0.25f);
  normal_doubles[0] = curand_normal_double(&state);
  normal_doubles[1] = curand_log_normal_double(&state, 0.5, 0.25);
}

__global__ void run(unsigned long long (*words)[4][3], double (*uniform)[4][2],
                    float (*normal)[4][2], double (*normal_doubles)[4][2]) {
  const int i = thread_number();
  const auto use = [&](int kind, auto& state, auto skipped) {
    draw(state, skipped, words[i][kind], uniform[i][kind], normal[i][kind],
         normal_doubles[i][kind]);
  };
  curandDirectionVectors32_t narrow;
  curandDirectionVectors64_t wide;
  for (int bit = 0; bit < 64; ++bit) {
    narrow[bit / 2] = scramble(bit);
    wide[bit] = 1ull * scramble(bit + 64) << 32 | scramble(bit);
  }
  const unsigned offset = scramble(i) >> i;
  const unsigned long long far = 1ull * offset << i / 2;
  curandStateSobol32 a;
  curandStateScrambledSobol32 b;
  curandStateSobol64 c;
  curandStateScrambledSobol64 d;
  curand_init(narrow, offset, &a);
  curand_init(narrow, 0x12345678u, offset, &b);
  curand_init(wide, far, &c);
  curand_init(wide, 0x123456789abcdefull, far, &d);
  use(0, a, 1000u * i);
  use(1, b, 1000u * i);
  use(2, c, 1000ull * i);
  use(3, d, 1000ull * i);
}
