#include "exponential.h"
#include "logarithm.h"

namespace lanewise::math {
namespace {

constexpr Wide<double> root_half{0.7071067811865476, -4.833646656726457e-17};
constexpr double half_root_pi = 0.886226925452758;

// erfcx(|x|). Times 1 + 2x it is nearly constant, as Shepherd and Laframboise observe in "Chebyshev
// approximation of (1 + 2x) exp(x^2) erfc x" (1981).
double erfcx_of_magnitude(double x) {
  const double a = at_most(abs(x), 1e300);
  const double u = a / (a + 4);
  const double series = polynomial(
      fma(u, 2.0, -1.0), 0.46599023725110506, -0.7452324709322294, 0.7759917751374537,
      -0.6397976666281359, 0.4377195345563059, -0.25025386455755305, 0.1175931329182577,
      -0.04325810187213778, 0.010862633899665766, -0.0007986937168581814, -0.0007168536560804217,
      0.0003183391672647692, -1.7093085072939904e-05, -3.170189296577311e-05, 9.251887255192592e-06,
      2.160436369092489e-06, -1.5646350892319493e-06, -7.656275454422599e-08,
      2.1902995572381852e-07, -7.046714806944156e-09, -2.5761428833507868e-08,
      1.3445089554706945e-09, 1.814391661555209e-09);
  return fma(0.5 * u, series, 0.5) / (abs(x) + 0.5);
}

double erfc(double x) {
  const double a = at_most(abs(x), 30.0);
  const auto [square, error] = exact_product(a, a);
  const double scaled = erfcx_of_magnitude(a);
  const double tail = fma(scaled, -error, scaled) * exp(-square);
  return select(x < 0, 2 - tail, tail);
}

// erfcx(|x|), as accurately as a float needs.
double rough_erfcx(double x) {
  const double t = 3 / (3 + abs(x));
  return t * polynomial(t, 0.18806319187365048, 0.1880637882482174, 0.17759377395529252,
                        0.15700675227851538, 0.125327098106319, 0.09747392892237428,
                        0.05397657291313107, 0.003119684790504544, 0.07280166825880252,
                        -0.08834478476959748, 0.02491833947154182);
}

double rough_erfc(double x) {
  const double tail = rough_erfcx(x) * exp(-x * x);
  return select(x < 0, 2 - tail, tail);
}

double erf(double x) {
  const double a = at_most(abs(x), 6.0);
  const double near =
      polynomial(a * a, 0.1283791670955126, -0.37612638903184087, 0.11283791670970018,
                 -0.02686617064771434, 0.00522397764828745, -0.000854832818789242,
                 0.00012055369130113633, -1.4926338038390224e-05, 1.6469636599166127e-06,
                 -1.6400020989660082e-07, 1.465438247374298e-08, -9.765905412542885e-10);
  const double log_erfcx = polynomial(
      a - 2, -1.364941264616638, -0.4181608059944211, 0.076249158176224, -0.0164651181366458,
      0.003570756346007289, -0.0007323993882189897, 0.00013530933358706277, -2.070642226850608e-05,
      1.9522019236784933e-06, 2.0362190624012e-07, -1.7322241592486263e-07, 5.782059594352567e-08,
      -1.3933620224346133e-08, 2.522586245649687e-09, -2.8170901494051874e-10,
      -3.599393285736771e-11, 3.812818568436699e-11, -1.1514538652156045e-11,
      1.2901268844409838e-12);
  return times_sign_of(select(a < 0.92, fma(a, near, a), 1 - exp(fma(-a, a, log_erfcx))), x);
}

double erfcx(double x) {
  const auto [square, error] = exact_product(x, x);
  const double positive = erfcx_of_magnitude(x);
  return select(x < 0, corrected(scaled_exp(square, 1), error) - positive, positive);
}

// erfc(-x / root 2) / 2. The rounding error of the argument is magnified in the tail, by about the
// slope of -log(erfc), and is taken out again.
double normcdf(double x) {
  const auto [z, error] = root_half * Wide<double>{-x, 0};
  const double slope = select(z > 0, z + sqrt(fma(z, z, 1.5)), 0.0);
  return corrected(erfc(z), -slope * error) / 2;
}

// The inverse functions solve for an x whose erf is y, and whose erfc is q for a positive x. Of y
// and q = 1 - |y|, the smaller is exact.
struct Quantile {
  double y, q;

  static Quantile of_erf(double y) { return {y, 1 - abs(y)}; }
  static Quantile of_erfc(double q) { return {1 - q, select(q > 1, 2 - q, q)}; }
};

// Good enough for a float. The choice of variable is from Giles, "Approximating the erfinv
// function" (2010).
double estimate_inverse(Quantile at) {
  const double w = -log(at.q * (2 - at.q));
  const double near =
      polynomial(w, 0.8862269274542675, 0.23201355599353773, 0.011550335625585256,
                 -0.002338540922957143, -0.00012200210255487261, 4.048632882339255e-05,
                 5.835866918489304e-06, -2.4979562317488184e-06, 3.098108440547365e-07,
                 -1.716273327051438e-08, 3.355978207932309e-10);
  const double root = sqrt(w);
  const double far =
      polynomial(1 / root, 1.000068044621923, -0.012646175300674006, -1.621960692248221,
                 11.126523708989172, -78.71921977198038, 495.6462262654311, -2419.0772519892926,
                 8787.927529130486, -23165.196905004694, 42858.108333244476, -52603.314308612564,
                 38365.00773766212, -12556.504499719611);
  return select(w < 5, at.y * near, copysign(root * far, at.y));
}

// One step of Halley's method triples the estimate's digits.
double inverse(Quantile at) {
  const double x = abs(estimate_inverse(at));
  const double growth = exp(0.5 * x * x);  // its square may overflow
  const double from_erf = (abs(at.y) - erf(x)) * growth * growth;
  const double from_erfc = erfcx_of_magnitude(x) - at.q * growth * growth;
  const double newton = half_root_pi * select(at.q > 0.25, from_erf, from_erfc);
  return copysign(select(is_finite(x), x + newton / fma(-x, newton, 1.0), x), at.y);
}

double erfcinv_to_normcdfinv(double x) {
  constexpr Wide<double> root_two{1.4142135623730951, -9.667293313452913e-17};
  return select(is_finite(x), fma(-x, root_two.high, -x * root_two.low), -x);
}

}  // namespace

extern "C" {

float __nv_erff(float x) {
  const float a = at_most(abs(x), 4.0f);
  const float near = polynomial(a * a, 0.12837915f, -0.376125f, 0.11281877f, -0.026768578f,
                                0.0049958476f, -0.0006003754f);
  const float far = polynomial(a, -0.6283009f, -0.91630733f, -0.15330546f, 0.034315098f,
                               -0.0052712974f, 0.00046982078f, -1.6623037e-05f);
  const float log2_erfc = fma(a, far, -a);
  const float rounded = log2_erfc + normal_rounder<float>;
  const float reduced = reduced_exp2(log2_erfc - (rounded - normal_rounder<float>));
  const float by_erfc = fma(-reduced, normal_power_of_two(rounded), 1.0f);
  return times_sign_of(select(a < 0.92f, fma(a, near, a), by_erfc), x);
}

float __nv_erfcf(float x) { return rough_erfc(x); }
float __nv_erfcxf(float x) {
  return select(x < 0, 2 * exp(double{x} * x) - rough_erfcx(x), rough_erfcx(x));
}
float __nv_normcdff(float x) { return rough_erfc(x * -root_half.high) / 2; }
float __nv_erfinvf(float y) { return estimate_inverse(Quantile::of_erf(y)); }
float __nv_erfcinvf(float q) { return estimate_inverse(Quantile::of_erfc(q)); }
float __nv_normcdfinvf(float p) {
  return erfcinv_to_normcdfinv(estimate_inverse(Quantile::of_erfc(2.0 * p)));
}

double __nv_erf(double x) { return erf(x); }
double __nv_erfc(double x) { return erfc(x); }
double __nv_erfcx(double x) { return erfcx(x); }
double __nv_normcdf(double x) { return normcdf(x); }
double __nv_erfinv(double y) { return inverse(Quantile::of_erf(y)); }
double __nv_erfcinv(double q) { return inverse(Quantile::of_erfc(q)); }
double __nv_normcdfinv(double p) { return erfcinv_to_normcdfinv(__nv_erfcinv(2 * p)); }
}

}  // namespace lanewise::math
