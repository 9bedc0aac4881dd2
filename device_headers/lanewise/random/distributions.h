// The uniform, normal and log-normal distributions. Uniform numbers lie in (0, 1].
#pragma once

namespace __lanewise {

// Each integer stands for the middle of its share of the interval.
__LW_ANYWHERE float unit_float(unsigned x) { return __builtin_fmaf(x, 0x1p-32f, 0x1p-33f); }
__LW_ANYWHERE float unit_float(unsigned long long x) { return unit_float(unsigned(x >> 32)); }
__LW_ANYWHERE double unit_double(unsigned low, unsigned high) {
  return __builtin_fma((long long)(low ^ 1ull * high << 21), 0x1p-53, 0x1p-54);
}
__LW_ANYWHERE double unit_double(unsigned long long x) {
  return __builtin_fma((long long)(x >> 11), 0x1p-53, 0x1p-54);
}
// But here for the end of its share.
__LW_ANYWHERE double unit_double(unsigned x) { return __builtin_fma(x, 0x1p-32, 0x1p-32); }

__LW_ANYWHERE float2 box_muller(unsigned x, unsigned y) {
  constexpr float step = 6.2831855f * 0x1p-32f;
  const float radius = sqrtf(-2 * logf(unit_float(x)));
  const float angle = __builtin_fmaf(y, step, step / 2);
  return {__fmul_rn(radius, __sinf(angle)), __fmul_rn(radius, __cosf(angle))};
}

__LW_ANYWHERE double2 box_muller(uint4 x) {
  const double radius = sqrt(-2 * log(unit_double(x.x, x.y)));
  const double half_turns = 2 * unit_double(x.z, x.w);
  return {__dmul_rn(radius, sinpi(half_turns)), __dmul_rn(radius, cospi(half_turns))};
}

__LW_ANYWHERE uint4 draw_four(curandStateXORWOW* state) {
  return {curand(state), curand(state), curand(state), curand(state)};
}
__LW_ANYWHERE uint4 draw_four(curandStatePhilox4_32_10* state) { return curand4(state); }

template <class T>
__LW_ANYWHERE T to_log_normal(T normal, T mean, T deviation) {
  return exp(mean + deviation * normal);
}

enum spare { no_spare, spare_normal, spare_log_normal };

// Gives the spare number if there is one of this kind, or else one of a new pair.
template <class T, class MakePair>
__LW_ANYWHERE T one_of_pair(spare kind, int& kept_kind, T& kept, MakePair make_pair) {
  if (kept_kind == kind) {
    kept_kind = no_spare;
    return kept;
  }
  const auto pair = make_pair();
  kept_kind = kind;
  kept = pair.y;
  return pair.x;
}

// Box-Muller would spoil a quasirandom sequence, so this inverts the distribution function. The
// upper half is mirrored, to keep the precision of both tails.
template <class T, class Word>
__LW_ANYWHERE T inverse_normal(Word x) {
  const bool is_upper = x > Word(1) << (8 * sizeof(Word) - 1);
  const Word tail = is_upper ? ~x : x;
  constexpr int dropped = sizeof(Word) == 4 ? 0 : sizeof(T) == 4 ? 32 : 11;
  constexpr T step = 1 / T(1ull << (8 * sizeof(Word) - dropped));
  const T size = T(1.4142135623730951) * erfcinv(2 * (T(tail >> dropped) * step + step / 2));
  return is_upper ? size : -size;
}

}  // namespace __lanewise

// What is the same in both precisions.
#define __LW_NORMALS(State, T, suffix) \
  __LW_ANYWHERE T##2 curand_log_normal2##suffix(State* state, T mean, T deviation) { \
    const T##2 pair = curand_normal2##suffix(state); \
    return {__lanewise::to_log_normal(pair.x, mean, deviation), \
            __lanewise::to_log_normal(pair.y, mean, deviation)}; \
  } \
  __LW_ANYWHERE T curand_normal##suffix(State* state) { \
    return __lanewise::one_of_pair(__lanewise::spare_normal, state->boxmuller_flag##suffix, \
                                   state->boxmuller_extra##suffix, \
                                   [&] { return curand_normal2##suffix(state); }); \
  } \
  __LW_ANYWHERE T curand_log_normal##suffix(State* state, T mean, T deviation) { \
    return __lanewise::one_of_pair(__lanewise::spare_log_normal, state->boxmuller_flag##suffix, \
                                   state->boxmuller_extra##suffix, [&] { \
                                     return curand_log_normal2##suffix(state, mean, deviation); \
                                   }); \
  }

#define __LW_PSEUDORANDOM(State) \
  __LW_ANYWHERE float curand_uniform(State* state) { \
    return __lanewise::unit_float(curand(state)); \
  } \
  __LW_ANYWHERE float2 curand_normal2(State* state) { \
    const unsigned first = curand(state); \
    return __lanewise::box_muller(first, curand(state)); \
  } \
  __LW_ANYWHERE double2 curand_normal2_double(State* state) { \
    return __lanewise::box_muller(__lanewise::draw_four(state)); \
  } \
  __LW_NORMALS(State, float, ) \
  __LW_NORMALS(State, double, _double)

__LW_PSEUDORANDOM(curandStateXORWOW)
__LW_PSEUDORANDOM(curandStatePhilox4_32_10)

// Its numbers stop short of 2^32, so it scales them itself.
__LW_ANYWHERE double curand_uniform_double(curandStateMRG32k3a* state) {
  return __lanewise::step(state) * (1.0 / __lanewise::mrg_first);
}

__LW_ANYWHERE float curand_uniform(curandStateMRG32k3a* state) {
  return float(curand_uniform_double(state));
}

__LW_ANYWHERE float2 curand_normal2(curandStateMRG32k3a* state) {
  const float radius = sqrtf(-2 * logf(curand_uniform(state)));
  const float angle = __fmul_rn(curand_uniform(state), 6.2831855f);
  return {__fmul_rn(radius, __sinf(angle)), __fmul_rn(radius, __cosf(angle))};
}

__LW_ANYWHERE double2 curand_normal2_double(curandStateMRG32k3a* state) {
  const double radius = sqrt(-2 * log(curand_uniform_double(state)));
  const double half_turns = 2 * curand_uniform_double(state);
  return {__dmul_rn(radius, sinpi(half_turns)), __dmul_rn(radius, cospi(half_turns))};
}

__LW_NORMALS(curandStateMRG32k3a, float, )
__LW_NORMALS(curandStateMRG32k3a, double, _double)

__LW_ANYWHERE double curand_uniform_double(curandStateXORWOW* state) {
  const unsigned first = curand(state);
  return __lanewise::unit_double(first, curand(state));
}

__LW_ANYWHERE double curand_uniform_double(curandStatePhilox4_32_10* state) {
  return __lanewise::unit_double(curand(state));
}

__LW_ANYWHERE double2 curand_uniform2_double(curandStatePhilox4_32_10* state) {
  const uint4 x = curand4(state);
  return {__lanewise::unit_double(x.x, x.y), __lanewise::unit_double(x.z, x.w)};
}

__LW_ANYWHERE float4 curand_uniform4(curandStatePhilox4_32_10* state) {
  using __lanewise::unit_float;
  const uint4 x = curand4(state);
  return {unit_float(x.x), unit_float(x.y), unit_float(x.z), unit_float(x.w)};
}

__LW_ANYWHERE float4 curand_normal4(curandStatePhilox4_32_10* state) {
  const uint4 x = curand4(state);
  const float2 low = __lanewise::box_muller(x.x, x.y), high = __lanewise::box_muller(x.z, x.w);
  return {low.x, low.y, high.x, high.y};
}

#define __LW_FOUR_DOUBLES(name) \
  __LW_ANYWHERE double4 curand_##name##4_double(curandStatePhilox4_32_10 * state) { \
    const double2 low = curand_##name##2_double(state), high = curand_##name##2_double(state); \
    return {low.x, low.y, high.x, high.y}; \
  }

__LW_FOUR_DOUBLES(uniform)
__LW_FOUR_DOUBLES(normal)

#define __LW_PHILOX_AND_SOBOL(T, suffix) \
  __LW_ANYWHERE T##4 curand_log_normal4##suffix(curandStatePhilox4_32_10* state, T mean, \
                                                T deviation) { \
    using __lanewise::to_log_normal; \
    const T##4 x = curand_normal4##suffix(state); \
    return {to_log_normal(x.x, mean, deviation), to_log_normal(x.y, mean, deviation), \
            to_log_normal(x.z, mean, deviation), to_log_normal(x.w, mean, deviation)}; \
  } \
  template <class Word> \
  __LW_ANYWHERE T curand_uniform##suffix(__lanewise::sobol<Word>* state) { \
    return __lanewise::unit_##T(curand(state)); \
  } \
  template <class Word> \
  __LW_ANYWHERE T curand_normal##suffix(__lanewise::sobol<Word>* state) { \
    return __lanewise::inverse_normal<T>(curand(state)); \
  } \
  template <class Word> \
  __LW_ANYWHERE T curand_log_normal##suffix(__lanewise::sobol<Word>* state, T mean, T deviation) { \
    return __lanewise::to_log_normal(curand_normal##suffix(state), mean, deviation); \
  }

__LW_PHILOX_AND_SOBOL(float, )
__LW_PHILOX_AND_SOBOL(double, _double)
