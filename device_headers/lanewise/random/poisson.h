// The Poisson distribution.
#pragma once

namespace __lanewise {

// Knuth's method: multiplies uniform numbers until their product is no more than e^-lambda.
template <class State>
__LW_ANYWHERE unsigned poisson_by_products(State* state, float lambda) {
  unsigned count = 0;
  for (float product = expf(lambda) * curand_uniform(state); product > 1; ++count) {
    product *= curand_uniform(state);
  }
  return count;
}

// PTRS, from Hörmann's "The Transformed Rejection Method for Generating Poisson Random Variables"
// (1993).
template <class State>
__LW_ANYWHERE unsigned poisson_by_rejection(State* state, double lambda) {
  const double b = 0.931 + 2.53 * sqrt(lambda), a = 0.02483 * b - 0.059;
  while (true) {
    const double u = curand_uniform(state) - 0.5, v = curand_uniform(state), margin = 0.5 - fabs(u);
    const double k = floor((2 * a / margin + b) * u + lambda + 0.43);
    if (margin >= 0.07 && v <= 0.9277 - 3.6224 / (b - 2)) return unsigned(k);
    if (k < 0 || (margin < 0.013 && v > margin)) continue;
    const double height = v * (1.1239 + 1.1328 / (b - 3.4)) / (a / (margin * margin) + b);
    if (log(height) <= k * log(lambda) - lambda - lgamma(k + 1)) return unsigned(k);
  }
}

__LW_ANYWHERE unsigned poisson_like(double normal, double lambda) {
  return unsigned(fmax(0.0, sqrt(lambda) * normal + lambda + 0.5));
}

// The least count at which the distribution function reaches `u`, for a quasirandom sequence. The
// search starts so far below the mean that what it leaves out is lost in rounding.
__LW_ANYWHERE unsigned poisson_by_inversion(double u, double lambda) {
  const double reach = 9 * sqrt(lambda) + 20;
  double k = floor(fmax(0.0, lambda - reach));
  double mass = exp(k * log(lambda) - lambda - lgamma(k + 1));
  for (double sum = mass; sum < u && k < lambda + reach; sum += mass) mass *= lambda / ++k;
  return unsigned(k);
}

}  // namespace __lanewise

template <class State>
__LW_ANYWHERE auto curand_poisson(State* state, double lambda)
    -> decltype(unsigned(state->boxmuller_flag)) {
  if (lambda < 64) return __lanewise::poisson_by_products(state, lambda);
  if (lambda <= 4000) return __lanewise::poisson_by_rejection(state, lambda);
  return __lanewise::poisson_like(curand_normal_double(state), lambda);
}

template <class Word>
__LW_ANYWHERE unsigned curand_poisson(__lanewise::sobol<Word>* state, double lambda) {
  if (lambda <= 4000) return __lanewise::poisson_by_inversion(curand_uniform_double(state), lambda);
  return __lanewise::poisson_like(curand_normal_double(state), lambda);
}

__LW_ANYWHERE uint4 curand_poisson4(curandStatePhilox4_32_10* state, double lambda) {
  return {curand_poisson(state, lambda), curand_poisson(state, lambda),
          curand_poisson(state, lambda), curand_poisson(state, lambda)};
}

template <class State>
__LW_ANYWHERE unsigned curand_discrete(State* state, curandDiscreteDistribution_t distribution) {
  return curand_poisson(state, distribution->lambda);
}

__LW_ANYWHERE uint4 curand_discrete4(curandStatePhilox4_32_10* state,
                                     curandDiscreteDistribution_t distribution) {
  return curand_poisson4(state, distribution->lambda);
}
