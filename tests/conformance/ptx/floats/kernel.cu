// Floating-point arithmetic in inline PTX: rounding modes, flushing, saturation and 16-bit types.

#include "../operands.h"

#define ONE(name) FLOAT(name " %0, %1;", "f"(a))
#define TWO(name) FLOAT(name " %0, %1, %2;", "f"(a), "f"(b))
#define THREE(name) FLOAT(name " %0, %1, %2, %3;", "f"(a), "f"(b), "f"(c))
#define TEST(name) WORD("{ .reg .pred p; " name "; selp.u32 %0, 1, 0, p; }", "f"(a), "f"(b))
#define PAIRS(name) WORD(name " %0, %1, %2;", "r"(p), "r"(q))

__global__ void run(unsigned* out) {
  Results results(out);
  const float a = real(0), b = real(1), c = real(2);
  const double x = a * 1.1, y = b * 0.7;
  TWO("add.rn.f32") TWO("add.rz.f32") TWO("add.ftz.f32") TWO("sub.rm.f32") TWO("add.sat.f32")
  TWO("mul.rp.f32") TWO("mul.rn.ftz.f32") TWO("div.rn.f32") TWO("div.rz.f32")
  THREE("fma.rn.f32") THREE("fma.rm.f32") THREE("mad.rn.ftz.sat.f32")
  TWO("min.f32") TWO("max.f32") TWO("max.NaN.f32") TWO("min.ftz.f32")
  FLOAT("copysign.f32 %0, %1, %2;", "f"(c), "f"(a))
  ONE("abs.f32") ONE("neg.ftz.f32") ONE("rcp.rn.f32") ONE("sqrt.rn.f32") ONE("sqrt.rp.f32")
  FLOAT("fma.rn.f32 %0, %1, 0f3FC00000, -2.5e-1;", "f"(a))
  DOUBLE("add.rp.f64 %0, %1, %2;", "d"(x), "d"(y))
  DOUBLE("fma.rz.f64 %0, %1, %2, 0d3FF8000000000000;", "d"(x), "d"(y))
  DOUBLE("div.rn.f64 %0, %1, %2;", "d"(x), "d"(y))
  TEST("setp.lt.f32 p, %1, %2") TEST("setp.geu.f32 p, %1, %2") TEST("setp.ne.f32 p, %1, %2")
  TEST("setp.eq.ftz.f32 p, %1, %2") TEST("setp.nan.f32 p, %1, %2")
  TEST("testp.finite.f32 p, %1") TEST("testp.normal.f32 p, %1") TEST("testp.subnormal.f32 p, %1")

  // Finite as halves and as bfloats.
  const unsigned p = integer(2) & 0xbfffbfff, q = integer(3) & 0xbfffbfff, r = integer(4) & 0xbfffbfff;
  PAIRS("add.f16x2") PAIRS("sub.sat.f16x2") PAIRS("mul.rn.f16x2") PAIRS("max.f16x2") PAIRS("min.bf16x2")
  WORD("fma.rn.f16x2 %0, %1, %2, %3;", "r"(p), "r"(q), "r"(r))
  WORD("fma.rn.relu.f16x2 %0, %1, %2, %3;", "r"(p), "r"(q), "r"(r))
  WORD("fma.rn.bf16x2 %0, %1, %2, %3;", "r"(p), "r"(q), "r"(r))
  SHORT("neg.f16 %0, %1;", "h"((short)p))
}
