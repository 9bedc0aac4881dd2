// mma.sync for each type, and ldmatrix. The factors are small, so every sum is exact.

#include <cuda_bf16.h>

#include "../operands.h"

__device__ float small(int which) { return int(scramble(threadIdx.x * 32 + which) % 17) / 4.0f - 2; }

__device__ unsigned halves(int which) {
  return __half_as_ushort(__float2half(small(which))) |
         __half_as_ushort(__float2half(small(which + 16))) << 16;
}

__device__ unsigned bfloats(int which) {
  return __float_as_uint(small(which)) >> 16 | __float_as_uint(small(which + 16));
}

// The bits that TF32 ignores are set.
__device__ unsigned singles(int which) { return __float_as_uint(small(which) + 3) | 0x1fff; }
__device__ unsigned bytes(int which) { return integer(which + 2); }

#define FOUR_BY_TWO(name, T, kind, factor, start) \
  { \
    T d[4] = {start(8), start(9), start(10), start(11)}; \
    asm volatile("mma.sync.aligned." name " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};" \
                 : "+" kind(d[0]), "+" kind(d[1]), "+" kind(d[2]), "+" kind(d[3]) \
                 : "r"(factor(0)), "r"(factor(1)), "r"(factor(2)), "r"(factor(3)), "r"(factor(4)), \
                   "r"(factor(5))); \
    for (T each : d) results.add(each); \
  }

__device__ unsigned near_the_limit(int which) { return 0x7fffff00u + (which & 1) * 0x200; }

__global__ void run(unsigned* out) {
  Results results(out);
  FOUR_BY_TWO("m16n8k16.row.col.f32.f16.f16.f32", float, "f", halves, small)
  FOUR_BY_TWO("m16n8k16.row.col.f32.bf16.bf16.f32", float, "f", bfloats, small)
  FOUR_BY_TWO("m16n8k8.row.col.f32.tf32.tf32.f32", float, "f", singles, small)
  FOUR_BY_TWO("m16n8k32.row.col.s32.s8.u8.s32", unsigned, "r", bytes, bytes)
  FOUR_BY_TWO("m16n8k32.row.col.satfinite.s32.s8.s8.s32", unsigned, "r", bytes, near_the_limit)
  FOUR_BY_TWO("m16n8k64.row.col.s32.s4.s4.s32", unsigned, "r", bytes, bytes)

  unsigned r[4];
  asm volatile("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0,%1}, {%2,%3}, {%4}, {%5,%6};"
               : "=r"(r[0]), "=r"(r[1])
               : "r"(halves(0)), "r"(halves(1)), "r"(halves(2)), "r"(halves(3)), "r"(halves(4)));
  asm volatile("mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32 {%0,%1}, {%2}, {%3}, {0,1};"
               : "=r"(r[2]), "=r"(r[3]) : "r"(bytes(0)), "r"(bytes(1)));
  for (unsigned each : r) results.add(each);
  double d[2] = {small(0), small(1)};
  asm volatile("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
               : "+d"(d[0]), "+d"(d[1]) : "d"(double(small(2))), "d"(double(small(3))));
  for (double each : d) results.add(each);

  __shared__ uint4 rows[threads];
  rows[threadIdx.x] = {bytes(0), bytes(1), bytes(2), bytes(3)};
  __syncthreads();
  const unsigned row = __cvta_generic_to_shared(&rows[threadIdx.x * 5 % threads]);
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];"
               : "=r"(r[0]), "=r"(r[1]), "=r"(r[2]), "=r"(r[3]) : "r"(row));
  for (unsigned each : r) results.add(each);
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%0,%1}, [%2];"
               : "=r"(r[0]), "=r"(r[1]) : "r"(row));
  asm volatile("ldmatrix.sync.aligned.x1.m8n8.b16 {%0}, [%1];" : "=r"(r[2]) : "l"(rows + threadIdx.x));
  for (int i = 0; i < 3; ++i) results.add(r[i]);
}
