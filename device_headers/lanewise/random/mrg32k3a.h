// MRG32k3a, from L'Ecuyer's "Good Parameters and Implementations for Combined Multiple Recursive
// Random Number Generators" (1999): the difference of two recurrences of three words.
#pragma once

struct curandStateMRG32k3a {
  unsigned s1[3], s2[3];
  int boxmuller_flag, boxmuller_flag_double;
  float boxmuller_extra;
  double boxmuller_extra_double;
};
using curandStateMRG32k3a_t = curandStateMRG32k3a;

namespace __lanewise {

constexpr unsigned mrg_first = 4294967087u, mrg_second = 4294944443u;

// The moduli are just below 2^32, so the upper half folds into the lower with no division.
template <unsigned modulus>
__LW_ANYWHERE unsigned modulo(unsigned long long x) {
  for (int fold = 0; fold < 2; ++fold) x = (x >> 32) * -modulus + unsigned(x);
  return x >= modulus ? x - modulus : x;
}

template <unsigned modulus>
struct mrg_matrix {
  unsigned at[3][3];

  __LW_ANYWHERE void apply(unsigned (&v)[3]) const {
    const auto row = [&](int i) {
      const auto term = [&](int j) { return 1ull * modulo<modulus>(1ull * at[i][j] * v[j]); };
      return modulo<modulus>(term(0) + term(1) + term(2));
    };
    const unsigned a = row(0), b = row(1), c = row(2);
    v[0] = a, v[1] = b, v[2] = c;
  }

  __LW_ANYWHERE void apply_power(unsigned long long power, unsigned (&v)[3]) const {
    mrg_matrix square = *this;
#pragma unroll 1
    for (; power != 0; power /= 2) {
      if (power % 2 != 0) square.apply(v);
      const mrg_matrix root = square;
      for (int j = 0; j < 3; ++j) {
        unsigned column[3] = {root.at[0][j], root.at[1][j], root.at[2][j]};
        root.apply(column);
        for (int i = 0; i < 3; ++i) square.at[i][j] = column[i];
      }
    }
  }
};

__LW_ANYWHERE void skip(curandStateMRG32k3a* state, unsigned long long count,
                        mrg_matrix<mrg_first> first, mrg_matrix<mrg_second> second) {
  first.apply_power(count, state->s1);
  second.apply_power(count, state->s2);
}

// From 1 to the first modulus.
__LW_ANYWHERE unsigned step(curandStateMRG32k3a* state) {
  unsigned (&x)[3] = state->s1;
  unsigned (&y)[3] = state->s2;
  const unsigned a = modulo<mrg_first>(1403580ull * x[1] + 810728ull * (mrg_first - x[0]));
  const unsigned b = modulo<mrg_second>(527612ull * y[2] + 1370589ull * (mrg_second - y[0]));
  x[0] = x[1], x[1] = x[2], x[2] = a;
  y[0] = y[1], y[1] = y[2], y[2] = b;
  return a > b ? a - b : a - b + mrg_first;
}

}  // namespace __lanewise

// Stretched to fill 32 bits.
__LW_ANYWHERE unsigned curand(curandStateMRG32k3a* state) {
  return unsigned(__lanewise::step(state) * 1.000000048662);
}

__LW_ANYWHERE void skipahead(unsigned long long count, curandStateMRG32k3a* state) {
  using namespace __lanewise;
  skip(state, count, {{{0, 1, 0}, {0, 0, 1}, {mrg_first - 810728, 1403580, 0}}},
       {{{0, 1, 0}, {0, 0, 1}, {mrg_second - 1370589, 0, 527612}}});
}

// These matrices are those above to the powers 2^76 and 2^127.
__LW_ANYWHERE void skipahead_subsequence(unsigned long long count, curandStateMRG32k3a* state) {
  __lanewise::skip(state, count,
                   {{{82758667, 1871391091, 4127413238},
                     {3672831523, 69195019, 1871391091},
                     {3672091415, 3528743235, 69195019}}},
                   {{{1511326704, 3759209742, 1610795712},
                     {4292754251, 1511326704, 3889917532},
                     {3859662829, 4292754251, 3708466080}}});
}

__LW_ANYWHERE void skipahead_sequence(unsigned long long count, curandStateMRG32k3a* state) {
  __lanewise::skip(state, count,
                   {{{2427906178, 3580155704, 949770784},
                     {226153695, 1230515664, 3580155704},
                     {1988835001, 986791581, 1230515664}}},
                   {{{1464411153, 277697599, 1610723613},
                     {32183930, 1464411153, 1022607788},
                     {2824425944, 32183930, 2093834863}}});
}

// The seed's halves multiply L'Ecuyer's starting value, which a seed of zero leaves as it is.
__LW_ANYWHERE void curand_init(unsigned long long seed, unsigned long long subsequence,
                               unsigned long long offset, curandStateMRG32k3a* state) {
  using namespace __lanewise;
  const unsigned long long low = 12345ull * (seed ? unsigned(seed) ^ 0x55555555 : 1);
  const unsigned long long high = 12345ull * (seed ? unsigned(seed >> 32) ^ 0xaaaaaaaa : 1);
  curandStateMRG32k3a start{
      {modulo<mrg_first>(low), modulo<mrg_first>(high), modulo<mrg_first>(low)},
      {modulo<mrg_second>(high), modulo<mrg_second>(low), modulo<mrg_second>(high)}};
  skipahead_subsequence(subsequence, &start);
  skipahead(offset, &start);
  *state = start;
}
