// The instruction cvt, between integers and floats of every size.

#include "../operands.h"

#define NARROW(name) SHORT(name " %0, %1;", "f"(number))

__global__ void run(unsigned* out) {
  Results results(out);
  const unsigned i = integer(0);
  const unsigned long long l = (unsigned long long)integer(1) << 32 | i;
  const float a = real(0), number = a == a ? a * 300 : 1e-6f;
  const double x = a * 1.1;
  WORD("cvt.s32.s8 %0, %1;", "r"(i))
  WORD("cvt.s16.u32 %0, %1;", "r"(i))
  WORD("cvt.sat.u8.s32 %0, %1;", "r"(i))
  WORD("cvt.sat.s8.u32 %0, %1;", "r"(i))
  WORD("cvt.sat.s32.s64 %0, %1;", "l"(l))
  WORD("cvt.sat.u32.s32 %0, %1;", "r"(i))
  LONG("cvt.s64.s32 %0, %1;", "r"(i))
  WORD("cvt.rni.s32.f32 %0, %1;", "f"(a))
  WORD("cvt.rpi.u32.f32 %0, %1;", "f"(a))
  WORD("cvt.rpi.ftz.s32.f32 %0, %1;", "f"(a))
  WORD("cvt.rni.sat.s8.f32 %0, %1;", "f"(a))
  WORD("cvt.rzi.u8.f32 %0, %1;", "f"(a))
  WORD("cvt.rmi.s32.f64 %0, %1;", "d"(x))
  LONG("cvt.rzi.s64.f32 %0, %1;", "f"(a))
  FLOAT("cvt.rn.f32.s32 %0, %1;", "r"(i))
  FLOAT("cvt.rz.f32.u32 %0, %1;", "r"(i))
  FLOAT("cvt.rm.f32.s64 %0, %1;", "l"(l))
  DOUBLE("cvt.rp.f64.u64 %0, %1;", "l"(l))
  FLOAT("cvt.rni.f32.f32 %0, %1;", "f"(a))
  FLOAT("cvt.sat.f32.f32 %0, %1;", "f"(a))
  FLOAT("cvt.rn.f32.f64 %0, %1;", "d"(x))
  FLOAT("cvt.rm.f32.f64 %0, %1;", "d"(x))
  DOUBLE("cvt.ftz.f64.f32 %0, %1;", "f"(a))
  FLOAT("cvt.f32.f16 %0, %1;", "h"((short)integer(2)))
  SHORT("cvt.rn.f16.s32 %0, %1;", "r"((int)i >> 16))
  NARROW("cvt.rn.f16.f32") NARROW("cvt.rz.f16.f32") NARROW("cvt.rp.f16.f32")
  NARROW("cvt.rn.relu.f16.f32") NARROW("cvt.rn.bf16.f32") NARROW("cvt.rz.bf16.f32")
  WORD("cvt.rn.f16x2.f32 %0, %1, %2;", "f"(number), "f"(real(2)))
  WORD("cvt.rn.bf16x2.f32 %0, %1, %2;", "f"(number), "f"(real(2)))
  WORD("cvt.rna.tf32.f32 %0, %1;", "f"(a))
}
