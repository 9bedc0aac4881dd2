// Sobol's quasirandom sequences in Gray code order, from direction vectors that the caller gives.
#pragma once

#include <curand.h>

namespace __lanewise {

template <class Word>
struct sobol {
  static constexpr int bits = 8 * sizeof(Word);

  Word i, x, c;  // the position, its number, and what scrambles every number
  Word direction_vectors[bits];

  __LW_ANYWHERE void seek(Word position) {
    i = position;
    x = c;
    const Word gray = position ^ position >> 1;
    for (int bit = 0; bit < bits && gray >> bit != 0; ++bit) {
      if (gray >> bit & 1) x ^= direction_vectors[bit];
    }
  }

  __LW_ANYWHERE void start(const Word* directions, Word scramble, Word position) {
    for (int bit = 0; bit < bits; ++bit) direction_vectors[bit] = directions[bit];
    c = scramble;
    seek(position);
  }
};

}  // namespace __lanewise

#define __LW_SOBOL(bits, Word) \
  struct curandStateSobol##bits : __lanewise::sobol<Word> {}; \
  struct curandStateScrambledSobol##bits : __lanewise::sobol<Word> {}; \
  using curandStateSobol##bits##_t = curandStateSobol##bits; \
  using curandStateScrambledSobol##bits##_t = curandStateScrambledSobol##bits; \
  __LW_ANYWHERE void curand_init(const Word* directions, Word offset, \
                                 curandStateSobol##bits* state) { \
    state->start(directions, 0, offset); \
  } \
  __LW_ANYWHERE void curand_init(const Word* directions, Word scramble, Word offset, \
                                 curandStateScrambledSobol##bits* state) { \
    state->start(directions, scramble, offset); \
  } \
  __LW_ANYWHERE void skipahead(Word count, __lanewise::sobol<Word>* state) { \
    state->seek(state->i + count); \
  } \
  __LW_ANYWHERE Word curand(__lanewise::sobol<Word>* state) { \
    const Word number = state->x; \
    state->x ^= state->direction_vectors[__builtin_ctzg(~state->i++, bits - 1)]; \
    return number; \
  }

__LW_SOBOL(32, unsigned)
__LW_SOBOL(64, unsigned long long)
