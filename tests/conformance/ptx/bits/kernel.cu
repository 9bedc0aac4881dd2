// Logic, shifts, bit fields, moves and comparisons in inline PTX.

#include "../operands.h"

#define ONE(name) WORD(name " %0, %1;", "r"(a))
#define TWO(name) WORD(name " %0, %1, %2;", "r"(a), "r"(b))
#define THREE(name) WORD(name " %0, %1, %2, %3;", "r"(c), "r"(a), "r"(count))
#define PERMUTE(mode) WORD("prmt.b32" mode " %0, %1, %2, %3;", "r"(c), "r"(d), "r"(b))

__global__ void run(unsigned* out) {
  Results results(out);
  const unsigned a = integer(0), b = integer(1), c = integer(2), d = integer(3);
  const unsigned count = threadIdx.x % 41, length = d % 37;
  const unsigned long long x = (unsigned long long)b << 32 | a;
  TWO("and.b32") TWO("or.b32") TWO("xor.b32") ONE("not.b32") ONE("cnot.b32")
  ONE("popc.b32") ONE("clz.b32") ONE("brev.b32")
  ONE("bfind.u32") ONE("bfind.s32") ONE("bfind.shiftamt.u32") ONE("bfind.shiftamt.s32")
  WORD("bfind.u64 %0, %1;", "l"(x))
  WORD("clz.b64 %0, %1;", "l"(x))
  TWO("shl.b32") TWO("shr.u32") TWO("shr.s32")
  LONG("shr.s64 %0, %1, %2;", "l"(x), "r"(2 * count))
  THREE("shf.l.wrap.b32") THREE("shf.l.clamp.b32") THREE("shf.r.wrap.b32") THREE("shf.r.clamp.b32")
  WORD("bfe.u32 %0, %1, %2, %3;", "r"(c), "r"(count), "r"(length))
  WORD("bfe.s32 %0, %1, %2, %3;", "r"(c), "r"(count), "r"(length))
  LONG("bfe.s64 %0, %1, %2, %3;", "l"(x), "r"(count), "r"(length))
  WORD("bfi.b32 %0, %1, %2, %3, %4;", "r"(c), "r"(a), "r"(count), "r"(length))
  WORD("bmsk.clamp.b32 %0, %1, %2;", "r"(count), "r"(length))
  WORD("bmsk.wrap.b32 %0, %1, %2;", "r"(count), "r"(length))
  WORD("szext.clamp.s32 %0, %1, %2;", "r"(c), "r"(count))
  WORD("szext.wrap.u32 %0, %1, %2;", "r"(c), "r"(count))
  WORD("lop3.b32 %0, %1, %2, %3, 0x96;", "r"(a), "r"(c), "r"(d))
  WORD("lop3.b32 %0, %1, %2, %3, %4;", "r"(c), "n"(0x000f000f), "r"(d), "n"((0xf0 & 0xcc) | 0xaa))
  WORD("lop3.b32 %0, %1, %2, %3, 0x1B;", "r"(b), "r"(c), "r"(d))
  PERMUTE("") PERMUTE(".f4e") PERMUTE(".b4e") PERMUTE(".rc8") PERMUTE(".ecl") PERMUTE(".ecr")
  PERMUTE(".rc16")

  LONG("mov.b64 %0, {%1, %2};", "r"(c), "r"(d))
  WORD("mov.b64 {_, %0}, %1;", "l"(x))
  WORD("{ .reg .b16 h<2>; mov.b32 {h0, h1}, %1; mov.b32 %0, {h1, h0}; }", "r"(c))
  TWO("set.lt.u32.s32") TWO("set.hs.u32.u32")
  FLOAT("set.ne.f32.s32 %0, %1, %2;", "r"(a), "r"(b))
  WORD("slct.b32.s32 %0, %1, %2, %3;", "r"(c), "r"(d), "r"(a))
  WORD("{ .reg .pred p, q, r; setp.gt.s32 r, %1, 0; setp.le.xor.u32 p|q, %1, %2, !r;\n"
       "  selp.b32 %0, 1, 2, p; @q add.u32 %0, %0, 4; }", "r"(a), "r"(b))
}
