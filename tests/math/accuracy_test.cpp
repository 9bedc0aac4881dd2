// Each math function against CUDA's documented bound: its greatest distance, in ULPs, from the
// correctly rounded result.

#include "math/math_test.h"
#include "math/reference.h"

namespace lanewise::test {
namespace {

using reference::Real;

struct Bounds {
  int for_float, for_double;
};

class Accuracy : public MathTest {
 protected:
  // In the expression, "{f}" is the suffix of a function's float form.
  static void check(const char* expression, Bounds bounds, auto reference) {
    check_as<float>(fmt::format(fmt::runtime(expression), fmt::arg("f", "f")), bounds.for_float,
                    reference);
    check_as<double>(fmt::format(fmt::runtime(expression), fmt::arg("f", "")), bounds.for_double,
                     reference);
  }

  template <class T>
  static void check_as(const std::string& expression, int bound, auto reference) {
    expect_within<T>(bound, expression, real_operands<T>(), reference);
  }
};
LANEWISE_ON_EVERY_DEVICE(Accuracy);

#define REFERENCE(...) \
  ([](Real x, [[maybe_unused]] Real y, [[maybe_unused]] Real z) -> Real { return __VA_ARGS__; })

TEST_P(Accuracy, Exponentials) {
  check("exp{f}(x)", {2, 1}, REFERENCE(expl(x)));
  check("exp2{f}(x)", {2, 1}, REFERENCE(exp2l(x)));
  check("exp10{f}(x)", {2, 1}, REFERENCE(exp10l(x)));
  check("expm1{f}(x)", {1, 1}, REFERENCE(expm1l(x)));
}

TEST_P(Accuracy, Logarithms) {
  check("log{f}(x)", {1, 1}, REFERENCE(logl(x)));
  check("log2{f}(x)", {1, 1}, REFERENCE(log2l(x)));
  check("log10{f}(x)", {2, 1}, REFERENCE(log10l(x)));
  check("log1p{f}(x)", {1, 1}, REFERENCE(log1pl(x)));
}

TEST_P(Accuracy, Powers) {
  check("pow{f}(x, y)", {4, 2}, REFERENCE(powl(x, y)));
  check("pow{f}(fabs{f}(x), y)", {4, 2}, REFERENCE(powl(fabsl(x), y)));
}

// Programs cast these to integers.
TEST_P(Accuracy, WholePowersAndFactorialsAreExactOnTheCpu) {
  if (device().properties().kind != DeviceKind::cpu) GTEST_SKIP() << "a GPU does not promise it";
  std::vector<Operands<double>> powers;
  for (int base = 2; base < 200; ++base) {
    for (int n = 1; powl(base, n) < 0x1p53L; ++n) powers.push_back({double(base), double(n), 0});
  }
  expect_within<double>(0, "pow(x, y)", powers, REFERENCE(powl(x, y)));
  std::vector<Operands<float>> counts;
  for (int n = 1; n < 12; ++n) counts.push_back({float(n), 0, 0});
  expect_within<float>(0, "tgammaf(x)", counts, REFERENCE(tgammal(x)));
}

TEST_P(Accuracy, Trigonometry) {
  check("sin{f}(x)", {2, 2}, REFERENCE(sinl(x)));
  check("cos{f}(x)", {2, 2}, REFERENCE(cosl(x)));
  check("tan{f}(x)", {4, 2}, REFERENCE(tanl(x)));
  check("sinpi{f}(x)", {1, 2}, REFERENCE(reference::sinpi(x)));
  check("cospi{f}(x)", {1, 2}, REFERENCE(reference::cospi(x)));
}

TEST_P(Accuracy, InverseTrigonometry) {
  check("asin{f}(x)", {2, 2}, REFERENCE(asinl(x)));
  check("acos{f}(x)", {2, 2}, REFERENCE(acosl(x)));
  check("atan{f}(x)", {2, 2}, REFERENCE(atanl(x)));
  check("atan2{f}(x, y)", {3, 2}, REFERENCE(atan2l(x, y)));
}

TEST_P(Accuracy, Hyperbolic) {
  check("sinh{f}(x)", {3, 2}, REFERENCE(sinhl(x)));
  check("cosh{f}(x)", {2, 1}, REFERENCE(coshl(x)));
  check("tanh{f}(x)", {2, 1}, REFERENCE(tanhl(x)));
  check("asinh{f}(x)", {3, 3}, REFERENCE(asinhl(x)));
  check("acosh{f}(x)", {4, 3}, REFERENCE(acoshl(x)));
  check("atanh{f}(x)", {3, 2}, REFERENCE(atanhl(x)));
}

TEST_P(Accuracy, Roots) {
  check("rsqrt{f}(x)", {2, 1}, REFERENCE(1 / sqrtl(x)));
  check("cbrt{f}(x)", {1, 1}, REFERENCE(cbrtl(x)));
  check("rcbrt{f}(x)", {1, 1}, REFERENCE(1 / cbrtl(x)));
  check_as<float>("__frsqrt_rn(x)", 0, REFERENCE(1 / sqrtl(x)));
}

TEST_P(Accuracy, Norms) {
  check("hypot{f}(x, y)", {3, 2}, REFERENCE(hypotl(x, y)));
  check("rhypot{f}(x, y)", {2, 1}, REFERENCE(1 / hypotl(x, y)));
  check("norm3d{f}(x, y, z)", {3, 2}, REFERENCE(hypotl(hypotl(x, y), z)));
  check("rnorm3d{f}(x, y, z)", {2, 1}, REFERENCE(1 / hypotl(hypotl(x, y), z)));
  check("norm4d{f}(x, y, z, y)", {3, 2}, REFERENCE(hypotl(hypotl(x, y), hypotl(z, y))));
  check("rnorm4d{f}(x, y, z, y)", {2, 1}, REFERENCE(1 / hypotl(hypotl(x, y), hypotl(z, y))));
}

TEST_P(Accuracy, ErrorFunctions) {
  check("erf{f}(x)", {2, 2}, REFERENCE(erfl(x)));
  check("erfc{f}(x)", {4, 5}, REFERENCE(erfcl(x)));
  check("erfcx{f}(x)", {4, 4}, REFERENCE(reference::erfcx(x)));
  check("normcdf{f}(x)", {5, 5}, REFERENCE(erfcl(-x / sqrtl(2)) / 2));
}

// Adding 0 hides the sign of a zero, which is not documented here.
TEST_P(Accuracy, InverseErrorFunctions) {
  check("erfinv{f}(x)", {2, 5}, REFERENCE(reference::erfinv(x)));
  check("erfcinv{f}(x) + 0", {4, 6}, REFERENCE(reference::erfcinv(x) + 0));
  check("normcdfinv{f}(x) + 0", {5, 8}, REFERENCE(-sqrtl(2) * reference::erfcinv(2 * x) + 0));
}

// The bound does not hold among the zeros of lgamma.
TEST_P(Accuracy, Gamma) {
  check("tgamma{f}(x)", {5, 10}, REFERENCE(tgammal(x)));
  check("x > -24 && x < -2 ? 1 : lgamma{f}(x)", {6, 4},
        REFERENCE(x > -24 && x < -2 ? 1 : lgammal(x)));
}

// The errors of J and Y are bounded absolutely, so an offset takes them away from their zeros.
TEST_P(Accuracy, Bessel) {
  check("cyl_bessel_i0{f}(x)", {6, 6}, REFERENCE(reference::modified_bessel(0, x)));
  check("cyl_bessel_i1{f}(x)", {6, 6}, REFERENCE(reference::modified_bessel(1, x)));
  check("fabs(x) < 8 ? 64 + j0{f}(x) + j1{f}(x) + jn{f}(3, x) : 0", {9, 7},
        REFERENCE(fabsl(x) < 8 ? 64 + j0l(x) + j1l(x) + jnl(3, x) : 0));
  check("x > 1 && x < 8 ? 64 + y0{f}(x) + y1{f}(x) + yn{f}(3, x) : 0", {9, 7},
        REFERENCE(x > 1 && x < 8 ? 64 + y0l(x) + y1l(x) + ynl(3, x) : 0));
}

TEST_P(Accuracy, ExactFunctions) {
  check("fmod{f}(x, y)", {0, 0}, REFERENCE(fmodl(x, y)));
  check("remainder{f}(x, y)", {0, 0}, REFERENCE(remainderl(x, y)));
  check("logb{f}(x)", {0, 0}, REFERENCE(logbl(x)));
  check("ilogb{f}(x)", {0, 0}, REFERENCE(ilogbl(x)));
  check("ldexp{f}(x, fabs(y) < 2e9 ? int(y) : 0)", {0, 0},
        REFERENCE(ldexpl(x, fabsl(y) < 2e9 ? static_cast<int>(y) : 0)));
  check("fdim{f}(x, y)", {0, 0}, [](auto x, auto y, auto) { return std::fdim(x, y); });
  check("nextafter{f}(x, y)", {0, 0}, [](auto x, auto y, auto) { return std::nextafter(x, y); });
}

// Each where its bound is documented. Adding 3 turns an absolute bound into ULPs of 2^-22.
TEST_P(Accuracy, FastIntrinsics) {
  check_as<float>("fabsf(x) < 2 ? __expf(x) : 0", 4, REFERENCE(fabsl(x) < 2 ? expl(x) : 0));
  check_as<float>("fabsf(x) < 2 ? __exp10f(x) : 0", 7, REFERENCE(fabsl(x) < 2 ? exp10l(x) : 0));
  check_as<float>("x > 2 ? __logf(x) : 0", 3, REFERENCE(x > 2 ? logl(x) : 0));
  check_as<float>("x > 2 ? __log2f(x) : 0", 2, REFERENCE(x > 2 ? log2l(x) : 0));
  check_as<float>("x > 2 ? __log10f(x) : 0", 3, REFERENCE(x > 2 ? log10l(x) : 0));
  check_as<float>("fabsf(x) < 3 ? 3 + __sinf(x) : 0", 2, REFERENCE(fabsl(x) < 3 ? 3 + sinl(x) : 0));
  check_as<float>("fabsf(x) < 3 ? 3 + __cosf(x) : 0", 2, REFERENCE(fabsl(x) < 3 ? 3 + cosl(x) : 0));
}

}  // namespace
}  // namespace lanewise::test
