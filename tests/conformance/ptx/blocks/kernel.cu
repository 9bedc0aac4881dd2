// Blocks of PTX with local registers, predicates and labels; warp operations; special registers.

#include "../operands.h"

#define SPECIAL(name) \
  { \
    unsigned value; \
    asm("mov.u32 %0, %%" name ";" : "=r"(value)); \
    results.add(value); \
  }
#define VOTE(text) \
  WORD("{ .reg .pred p, q; setp.lt.s32 p, %1, 0; " text " }", "r"(c))

__device__ float scan(float value) {
  for (int offset = 1; offset < 32; offset *= 2) {
    asm volatile(
        "{\n"
        "  .reg .f32 other;\n"
        "  .reg .pred in_range;\n"
        "  shfl.sync.up.b32 other|in_range, %0, %1, 0, %2;  // the sum so far\n"
        "  @in_range add.f32 %0, other, %0;\n"
        "}"
        : "+f"(value)
        : "r"(offset), "r"(0xffffffff));
  }
  return value;
}

__device__ unsigned long long sum_of_eight(unsigned long long value) {
  for (int offset = 1; offset < 8; offset *= 2) {
    asm volatile(
        "{ .reg .u32 lo, hi; .reg .u64 other; .reg .pred p;"
        "  mov.b64 {lo, hi}, %1;"
        "  shfl.sync.down.b32 lo|p, lo, %2, %3, -1;"
        "  shfl.sync.down.b32 hi|p, hi, %2, %3, -1;"
        "  mov.b64 other, {lo, hi}; mov.b64 %0, %1;"
        "  @p add.u64 %0, other, %1; }"
        : "=l"(value)
        : "l"(value), "r"(offset), "r"(24 << 8 | 7));
  }
  return value;
}

__device__ unsigned count_halvings(unsigned value) {
  unsigned count;
  asm("{ .reg .pred done; .reg .u32 rest;\n"
      "  mov.u32 rest, %1; mov.u32 %0, 0;\n"
      "again:\n"
      "  setp.eq.u32 done, rest, 0;\n"
      "  @done bra finished;\n"
      "  shr.u32 rest, rest, 1; add.u32 %0, %0, 1;\n"
      "  bra again;\n"
      "finished:\n"
      "}"
      : "=r"(count)
      : "r"(value));
  return count;
}

__global__ void run(unsigned* out) {
  Results results(out);
  const unsigned a = integer(0), c = integer(2);
  results.add(scan(real(2)));
  results.add(sum_of_eight((unsigned long long)a << 32 | c));
  results.add(count_halvings(a));
  results.add(count_halvings(c >> threadIdx.x / 2));
  asm volatile("bar.warp.sync 0xffffffff;");
  WORD("shfl.sync.bfly.b32 %0, %1, 5, 31, -1;", "r"(c))
  WORD("shfl.sync.idx.b32 %0, %1, %2, 0x101f, -1;", "r"(c), "r"(a))
  VOTE("vote.sync.ballot.b32 %0, p, -1; @!p not.b32 %0, %0;")
  VOTE("vote.sync.any.pred q, !p, -1; selp.u32 %0, 1, 0, q;")
  VOTE("bar.red.popc.u32 %0, 0, p;")
  WORD("match.any.sync.b32 %0, %1, -1;", "r"(a))
  WORD("redux.sync.min.u32 %0, %1, -1;", "r"(c))
  WORD("redux.sync.max.s32 %0, %1, -1;", "r"(c))

  // A scope and its registers may span several statements.
  unsigned chosen;
  asm volatile("{ .reg .pred %p;");
  asm volatile("setp.gt.u32 %%p, %0, %1;" : : "r"(a), "r"(c));
  asm volatile("selp.u32 %0, %1, %2, %%p; }" : "=r"(chosen) : "r"(a), "r"(c));
  asm volatile("" : "+r"(chosen) : : "memory");
  results.add(chosen);

  SPECIAL("laneid") SPECIAL("lanemask_lt") SPECIAL("lanemask_ge") SPECIAL("lanemask_eq")
  SPECIAL("tid.x") SPECIAL("tid.y") SPECIAL("ntid.x") SPECIAL("ctaid.x") SPECIAL("nctaid.z")
}
