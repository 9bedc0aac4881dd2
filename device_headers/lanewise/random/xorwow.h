// XORWOW, from Marsaglia's "Xorshift RNGs" (2003): a xorshift generator of five words, plus a
// counter.
#pragma once

// The build computes this: see src/compiler/frontend/embed/xorwow_jumps.cpp.
#include <lanewise/random/xorwow_jumps.h>

struct curandStateXORWOW {
  unsigned d, v[5];
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
};
using curandStateXORWOW_t = curandStateXORWOW;
using curandState_t = curandStateXORWOW;
using curandState = curandStateXORWOW;

namespace __lanewise {

constexpr unsigned xorwow_increment = 362437;

struct xorshift {
  unsigned a, b, c, d, e;

  __LW_ANYWHERE void step() {
    const unsigned t = a ^ a >> 2;
    *this = {b, c, d, e, e ^ e << 4 ^ t ^ t << 1};
  }
};

// A step is linear over GF(2), so a state far ahead is a sum of some of the next 160 states. The
// polynomial's bits say which: see Haramoto and others, "Efficient Jump Ahead for F2-Linear Random
// Number Generators" (2008).
__LW_ANYWHERE xorshift jump(xorshift state, const unsigned (&polynomial)[5]) {
  xorshift sum{};
#pragma unroll 1
  for (const unsigned terms : polynomial) {
#pragma unroll
    for (int bit = 0; bit < 32; ++bit) {
      const unsigned mask = -(terms >> bit & 1);
      sum = {sum.a ^ (state.a & mask), sum.b ^ (state.b & mask), sum.c ^ (state.c & mask),
             sum.d ^ (state.d & mask), sum.e ^ (state.e & mask)};
      state.step();
    }
  }
  return sum;
}

// One jump for each hexadecimal digit of the distance.
__LW_ANYWHERE void skip(unsigned (&v)[5], unsigned long long distance,
                        const unsigned (*jumps)[16][5]) {
  xorshift state{v[0], v[1], v[2], v[3], v[4]};
#pragma unroll 1
  for (int place = 0; distance != 0; distance /= 16, ++place) {
    if (distance % 16 != 0) state = jump(state, jumps[place][distance % 16]);
  }
  v[0] = state.a, v[1] = state.b, v[2] = state.c, v[3] = state.d, v[4] = state.e;
}

}  // namespace __lanewise

__LW_ANYWHERE unsigned curand(curandStateXORWOW* state) {
  unsigned (&v)[5] = state->v;
  __lanewise::xorshift next{v[0], v[1], v[2], v[3], v[4]};
  next.step();
  v[0] = next.a, v[1] = next.b, v[2] = next.c, v[3] = next.d, v[4] = next.e;
  return next.e + (state->d += __lanewise::xorwow_increment);
}

__LW_ANYWHERE void skipahead(unsigned long long count, curandStateXORWOW* state) {
  __lanewise::skip(state->v, count, __lanewise::xorwow_jumps_by_steps);
  state->d += __lanewise::xorwow_increment * unsigned(count);
}

// A subsequence has 2^67 numbers, after which the counter is where it was.
__LW_ANYWHERE void skipahead_sequence(unsigned long long count, curandStateXORWOW* state) {
  __lanewise::skip(state->v, count, __lanewise::xorwow_jumps_by_subsequences);
}

// The seed's halves are scrambled, and mixed into the starting values of Marsaglia's paper.
__LW_ANYWHERE void curand_init(unsigned long long seed, unsigned long long subsequence,
                               unsigned long long offset, curandStateXORWOW* state) {
  const unsigned low = (unsigned(seed) ^ 0xaad26b49) * 1099087573u;
  const unsigned high = (unsigned(seed >> 32) ^ 0xf7dcefdd) * 2591861531u;
  curandStateXORWOW start{
      6615241 + low + high,
      {123456789 + low, 362436069 ^ low, 521288629 + high, 88675123 ^ high, 5783321 + low}};
  skipahead_sequence(subsequence, &start);
  skipahead(offset, &start);
  *state = start;
}
