// Copies from global to shared memory that run beside the thread, in C's style. GPUs before sm_80
// make them at once.
#pragma once

#include <cuda_awbarrier_primitives.h>

#if __CUDA_ARCH__ >= 800

#define __LW_ASYNC_COPY(size, cache) \
  if (bytes == size) { \
    asm volatile("cp.async." cache ".shared.global [%0], [%1], " #size \
                 ", %2;" ::"r"(__lanewise::shared_address(to)), \
                 "l"(__cvta_generic_to_global(from)), "r"(unsigned(size - zeros)) \
                 : "memory"); \
  }

// `bytes` is 4, 8 or 16, and the alignment of both addresses. The last `zeros` are not read.
__LW_DEVICE void __pipeline_memcpy_async(void* to, const void* from, size_t bytes,
                                         size_t zeros = 0) {
  __LW_ASYNC_COPY(4, "ca")
  __LW_ASYNC_COPY(8, "ca")
  __LW_ASYNC_COPY(16, "cg")
  if (bytes != 4 && bytes != 8 && bytes != 16) {
    __assertfail("the size is 4, 8 or 16", "cuda_pipeline.h", 0, "__pipeline_memcpy_async", 1);
  }
}

__LW_DEVICE void __pipeline_commit() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// The instruction takes only a constant. Leaving fewer batches in flight than asked is harmless.
template <int most = 8>
__LW_DEVICE void __pipeline_wait_prior(size_t batches_left) {
  if constexpr (most > 0) {
    if (batches_left < most) return __pipeline_wait_prior<most - 1>(batches_left);
  }
  asm volatile("cp.async.wait_group %0;" ::"n"(most) : "memory");
}

__LW_DEVICE void __pipeline_arrive_on(__mbarrier_t* barrier) {
  asm volatile(
      "cp.async.mbarrier.arrive.shared.b64 [%0];" ::"r"(__lanewise::shared_address(barrier))
      : "memory");
}

#else

__LW_DEVICE void __pipeline_memcpy_async(void* to, const void* from, size_t bytes,
                                         size_t zeros = 0) {
  memcpy(to, from, bytes - zeros);
  memset(static_cast<char*>(to) + bytes - zeros, 0, zeros);
}
__LW_DEVICE void __pipeline_commit() {}
__LW_DEVICE void __pipeline_wait_prior(size_t) {}

#endif
