// Barriers in shared memory at which threads arrive first and wait later, in C's style.
#pragma once

#include <stdint.h>

using __mbarrier_t = uint64_t;
using __mbarrier_token_t = uint64_t;

namespace __lanewise {

__LW_DEVICE unsigned shared_address(const void* address) {
  return __cvta_generic_to_shared(address);
}

}  // namespace __lanewise

__LW_ANYWHERE constexpr uint32_t __mbarrier_maximum_count() { return (1 << 20) - 1; }

#if __CUDA_ARCH__ >= 800

__LW_DEVICE void __mbarrier_init(__mbarrier_t* barrier, uint32_t count) {
  asm volatile("mbarrier.init.shared.b64 [%0], %1;" ::"r"(__lanewise::shared_address(barrier)),
               "r"(count)
               : "memory");
}

__LW_DEVICE void __mbarrier_inval(__mbarrier_t* barrier) {
  asm volatile("mbarrier.inval.shared.b64 [%0];" ::"r"(__lanewise::shared_address(barrier))
               : "memory");
}

#define __LW_ARRIVE(name, instruction) \
  __LW_DEVICE __mbarrier_token_t name(__mbarrier_t* barrier) { \
    __mbarrier_token_t token; \
    asm volatile(instruction ".shared.b64 %0, [%1];" \
                 : "=l"(token) \
                 : "r"(__lanewise::shared_address(barrier)) \
                 : "memory"); \
    return token; \
  }

__LW_ARRIVE(__mbarrier_arrive, "mbarrier.arrive")
__LW_ARRIVE(__mbarrier_arrive_and_drop, "mbarrier.arrive_drop")

#define __LW_TEST_WAIT(name, instruction, Phase, operand) \
  __LW_DEVICE bool __mbarrier_test_##name(__mbarrier_t* barrier, Phase phase) { \
    unsigned is_over; \
    asm volatile("{ .reg .pred p; " instruction ".shared.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }" \
                 : "=r"(is_over) \
                 : "r"(__lanewise::shared_address(barrier)), operand(+phase) \
                 : "memory"); \
    return is_over; \
  } \
  /* It may give up at once. */ \
  __LW_DEVICE bool __mbarrier_try_##name(__mbarrier_t* barrier, Phase phase, uint32_t) { \
    return __mbarrier_test_##name(barrier, phase); \
  }

__LW_TEST_WAIT(wait, "mbarrier.test_wait", __mbarrier_token_t, "l")
__LW_TEST_WAIT(wait_parity, "mbarrier.test_wait.parity", bool, "r")

#endif
