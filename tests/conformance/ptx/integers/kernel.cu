// Integer arithmetic in inline PTX, with carries that pass from one asm statement to the next.

#include "../operands.h"

#define TWO(name) WORD(name " %0, %1, %2;", "r"(a), "r"(b))
#define THREE(name) WORD(name " %0, %1, %2, %3;", "r"(a), "r"(b), "r"(c))
#define IN_ORDER(text, result, ...) asm volatile(text : "=r"(result) : __VA_ARGS__)

__global__ void run(unsigned* out) {
  Results results(out);
  const unsigned a = integer(0), b = integer(1), c = integer(2);
  const unsigned long long x = (unsigned long long)a << 32 | c, y = (unsigned long long)b << 32 | a;
  TWO("add.s32") TWO("add.sat.s32") TWO("sub.u32") TWO("sub.sat.s32")
  TWO("mul.lo.s32") TWO("mul.hi.s32") TWO("mul.hi.u32")
  TWO("mul24.lo.s32") TWO("mul24.hi.s32") TWO("mul24.hi.u32")
  TWO("min.s32") TWO("max.u32")
  THREE("mad.lo.u32") THREE("mad.hi.s32") THREE("mad.hi.sat.s32") THREE("mad24.lo.u32")
  THREE("sad.s32") THREE("sad.u32")
  THREE("dp4a.s32.u32") THREE("dp4a.u32.u32") THREE("dp2a.lo.s32.s32") THREE("dp2a.hi.u32.s32")
  THREE("vadd.u32.u32.u32.add") THREE("vshl.u32.u32.u32.clamp.add")
  THREE("vshr.u32.u32.u32.clamp.add") TWO("vshr.s32.s32.u32.wrap")
  WORD("div.s32 %0, %1, %2;", "r"(a), "r"((b & ~1u) | 2))
  WORD("rem.s32 %0, %1, -7;", "r"(a))
  WORD("rem.u32 %0, %1, %2;", "r"(a), "r"(b | 1))
  WORD("abs.s32 %0, %1;", "r"(a))
  WORD("neg.s32 %0, %1;", "r"(a))
  SHORT("mul.hi.s16 %0, %1, %2;", "h"((short)a), "h"((short)c))
  LONG("mul.wide.s32 %0, %1, %2;", "r"(a), "r"(b))
  LONG("mad.wide.u32 %0, %1, %2, %3;", "r"(a), "r"(b), "l"(x))
  LONG("mul.hi.u64 %0, %1, %2;", "l"(x), "l"(y))
  LONG("mul.hi.s64 %0, %1, %2;", "l"(x), "l"(y))

  unsigned r[10];
  IN_ORDER("add.cc.u32 %0, %1, %2;", r[0], "r"(a), "r"(b));
  IN_ORDER("addc.cc.u32 %0, %1, %2;", r[1], "r"(b), "r"(~b));
  IN_ORDER("addc.u32 %0, %1, 0;", r[2], "r"(c));
  IN_ORDER("sub.cc.u32 %0, %1, %2;", r[3], "r"(a), "r"(b));
  IN_ORDER("subc.cc.u32 %0, %1, %2;", r[4], "r"(c), "r"(c));
  IN_ORDER("subc.u32 %0, %1, 0;", r[5], "r"(c));
  IN_ORDER("mad.lo.cc.u32 %0, %1, %2, %3;", r[6], "r"(a), "r"(b), "r"(c));
  IN_ORDER("madc.hi.u32 %0, %1, %2, 0;", r[7], "r"(a), "r"(b));
  IN_ORDER("sub.cc.u32 %0, %1, %2;", r[8], "r"(a), "r"(b));
  IN_ORDER("addc.u32 %0, %1, 0;", r[9], "r"(c));
  for (unsigned each : r) results.add(each);
}
