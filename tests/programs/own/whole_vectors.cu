// A flag and its value that travel in one vector arrive together, as CUB's scans need.
#include "check.h"

__global__ void exchange(uint2* narrow, ulonglong2* wide, int* torn) {
  for (unsigned round = 0; round < 200000; ++round) {
    unsigned a = round, b = round;
    unsigned long long c = round, d = round;
    if (blockIdx.x % 2 == 0) {
      asm volatile("st.relaxed.gpu.v2.u32 [%0], {%1, %2};" ::"l"(narrow), "r"(a), "r"(b));
      asm volatile("st.volatile.v2.u64 [%0], {%1, %2};" ::"l"(wide), "l"(c), "l"(d));
    } else {
      asm volatile("ld.relaxed.gpu.v2.u32 {%0, %1}, [%2];" : "=r"(a), "=r"(b) : "l"(narrow));
      asm volatile("ld.volatile.v2.u64 {%0, %1}, [%2];" : "=l"(c), "=l"(d) : "l"(wide));
    }
    if (a != b || c != d) atomicAdd(torn, 1);
  }
}

int main() {
  auto* narrow = managed<uint2>(1);
  auto* wide = managed<ulonglong2>(1);
  int* torn = managed<int>(1);
  for (int i = 0; i < 10; ++i) exchange<<<8, 1>>>(narrow, wide, torn);
  OK(cudaDeviceSynchronize());
  CHECK(*torn == 0);
  CHECK(narrow->y == 199999 && wide->y == 199999);
  return report();
}
