// Loads, stores, atomics and asynchronous copies in inline PTX, with hints and 32-bit shared addresses.

#include "../operands.h"

#define LOAD(text, ...) \
  { \
    unsigned value; \
    asm volatile(text : "=r"(value) : __VA_ARGS__ : "memory"); \
    results.add(value); \
  }
#define DO(text, ...) asm volatile(text : : __VA_ARGS__ : "memory");

__global__ void fill(unsigned* data) {
  DO("st.global.wt.v4.u32 [%0], {%1, %2, %3, %4};", "l"(data + 4 * threadIdx.x), "r"(integer(2)),
     "r"(integer(3)), "r"(integer(4)), "r"(integer(5)))
}

__global__ void run(unsigned* out, const unsigned* data, unsigned* cells) {
  __shared__ uint4 tile[2][threads];
  Results results(out);
  const unsigned t = threadIdx.x;
  const unsigned* mine = data + 4 * t;
  DO("prefetch.global.L2 [%0];", "l"(mine))
  LOAD("ld.global.nc.L1::no_allocate.L2::128B.u32 %0, [%1];", "l"(mine))
  LOAD("ld.global.cg.s8 %0, [%1 + 5];", "l"(mine))
  LOAD("ld.cs.u16 %0, [%1+-2];", "l"(mine + 3))
  LOAD("ld.volatile.global.u32 %0, [%1 + %2*4];", "l"((unsigned long long)mine), "n"(3))
  LOAD("{ .reg .b64 policy; createpolicy.fractional.L2::evict_last.b64 policy, 1.0;"
       "  ld.global.L2::cache_hint.u32 %0, [%1], policy; }", "l"(mine + 1))
  LOAD("{ .reg .pred p; .reg .u32 x; setp.lt.u32 p, %2, 20; mov.u32 %0, 7;"
       "  @p ld.global.v2.u32 {x, %0}, [%1]; }", "l"(t < 20 ? mine : nullptr), "r"(t))

  const unsigned first = __cvta_generic_to_shared(tile);
  unsigned second;
  asm("{ .reg .u64 wide; cvta.to.shared.u64 wide, %1; cvt.u32.u64 %0, wide; }"
      : "=r"(second) : "l"(&tile[1][t]));
  DO("cp.async.cg.shared.global [%0], [%1], 16;", "r"(first + 16 * t), "l"(mine))
  DO("cp.async.ca.shared.global [%0], [%1], %2, %3;", "r"(second), "l"(mine), "n"(16), "r"(t % 5 * 4))
  asm volatile("cp.async.commit_group;");
  DO("cp.async.wait_group %0;", "n"(0))
  asm volatile("bar.sync 0;" ::: "memory");
  LOAD("ld.shared.u32 %0, [%1 + 4];", "r"((first + 16 * t) ^ 8))
  LOAD("ld.shared.u32 %0, [%1];", "r"(first + 16 * (63 - t)))
  const uint4 copied = tile[1][63 - t];
  results.add(copied.x), results.add(copied.y), results.add(copied.z), results.add(copied.w);
  results.add(*static_cast<unsigned*>(__cvta_shared_to_generic(second)));
  __syncthreads();
  DO("st.shared.u8 [%0 + 1], %1;", "r"(second), "r"(t))
  DO("red.shared.max.s32 [%0], %1;", "r"(first), "r"(integer(2)))
  __syncthreads();
  results.add(tile[1][t].x);
  results.add(tile[0][0].x);

  unsigned* cell = cells + t;
  DO("st.release.gpu.global.u32 [%0], %1;", "l"(cell), "r"(t))
  asm volatile("fence.acq_rel.gpu;" ::: "memory");
  LOAD("atom.acq_rel.gpu.global.add.u32 %0, [%1], 5;", "l"(cell))
  LOAD("atom.cas.b32 %0, [%1], 9, 100;", "l"(cell))
  LOAD("atom.global.inc.u32 %0, [%1], 40;", "l"(cell))
  DO("red.release.sys.global.xor.b32 [%0], 0xff00;", "l"(cell))
  asm volatile("membar.gl;" ::: "memory");
  LOAD("ld.acquire.gpu.u32 %0, [%1];", "l"(cell))
}
