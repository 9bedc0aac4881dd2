#pragma once

// What the C library lacks, in long double: eleven bits more than the results that it judges.

#include <cmath>
#include <numbers>

namespace lanewise::test::reference {

using Real = long double;
inline constexpr Real pi = std::numbers::pi_v<Real>;

inline Real sinpi(Real x) {
  const Real whole = std::rint(x);
  if (x - whole == 0) return std::copysign(0.0L, x);
  return std::sin(pi * (x - whole)) * (std::fmod(whole, 2) == 0 ? 1 : -1);
}

inline Real cospi(Real x) { return sinpi(0.5L - std::abs(std::remainder(x, 2))); }

inline Real erfcx(Real x) {
  if (x > 50) {
    Real fraction = x;  // Laplace's continued fraction
    for (int k = 20; k > 0; --k) fraction = x + k / (2 * fraction);
    return std::numbers::inv_sqrtpi_v<Real> / fraction;
  }
  if (x < -50) return INFINITY;
  return std::erfc(x) * std::exp(x * x) * (1 + std::fma(x, x, -(x * x)));
}

// Newton's method. Both functions are concave, so it converges from these starts.
inline Real erfinv(Real y);

inline Real erfcinv(Real q) {
  if (q > 1.5L) return -erfcinv(2 - q);
  if (q > 0.5L) return erfinv(1 - q);
  Real x = std::sqrt(-std::log(q));
  for (int step = 0; step < 7 && std::isfinite(x); ++step) {
    x += std::log(std::erfc(x) / q) * erfcx(x) * std::sqrt(pi) / 2;
  }
  return x;
}

inline Real erfinv(Real y) {
  if (std::abs(y) > 0.5L) return std::copysign(erfcinv(1 - std::abs(y)), y);
  Real x = 0;
  for (int step = 0; step < 7; ++step) x += (y - std::erf(x)) * std::exp(x * x) * std::sqrt(pi) / 2;
  return std::copysign(x, y);
}

inline Real modified_bessel(int order, Real x) {
  if (std::abs(x) > 800) return order == 0 ? INFINITY : x * INFINITY;
  Real term = order == 0 ? 1 : x / 2;
  Real sum = term;
  for (int k = 1; std::abs(term) > std::abs(sum) * 1e-22L; ++k) {
    term = term * (x / (2 * k)) * (x / (2 * (k + order)));
    sum += term;
  }
  return std::isnan(x) ? x : sum;
}

}  // namespace lanewise::test::reference
