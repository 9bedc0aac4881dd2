// Atomic functions: relaxed, and at device scope unless the name ends in _block or _system.
#pragma once

// Clang drops the scope of its atomic built-ins on this target, so lower_builtins turns these
// calls into instructions. The operation and the scope are spelled as in LLVM.
template <class T>
__device__ T __lanewise_atomic(const char* operation, const char* scope, T* address, T value);
template <class T>
__device__ T __lanewise_atomic(const char* operation, const char* scope, T* address, T old,
                               T value);

#define __LW_ATOMIC(name, scope, T, operation) \
  __LW_DEVICE T name(T* address, T value) { \
    return __lanewise_atomic(operation, scope, address, value); \
  }
#define __LW_COMPARE_AND_SWAP(name, scope, T) \
  __LW_DEVICE T name(T* address, T old, T value) { \
    return __lanewise_atomic("cmpxchg", scope, address, old, value); \
  }

#define __LW_INTEGER_ATOMICS(suffix, scope, T, sign) \
  __LW_ATOMIC(atomicAdd##suffix, scope, T, "add") \
  __LW_ATOMIC(atomicExch##suffix, scope, T, "xchg") \
  __LW_ATOMIC(atomicAnd##suffix, scope, T, "and") \
  __LW_ATOMIC(atomicOr##suffix, scope, T, "or") \
  __LW_ATOMIC(atomicXor##suffix, scope, T, "xor") \
  __LW_ATOMIC(atomicMin##suffix, scope, T, sign "min") \
  __LW_ATOMIC(atomicMax##suffix, scope, T, sign "max") \
  __LW_COMPARE_AND_SWAP(atomicCAS##suffix, scope, T)

// Sources define atomicAdd for long long and the like themselves, so those that CUDA lacks must be
// absent here too.
#define __LW_ATOMICS(suffix, scope) \
  __LW_INTEGER_ATOMICS(suffix, scope, int, "") \
  __LW_INTEGER_ATOMICS(suffix, scope, unsigned, "u") \
  __LW_INTEGER_ATOMICS(suffix, scope, unsigned long long, "u") \
  __LW_ATOMIC(atomicSub##suffix, scope, int, "sub") \
  __LW_ATOMIC(atomicSub##suffix, scope, unsigned, "sub") \
  __LW_ATOMIC(atomicInc##suffix, scope, unsigned, "uinc_wrap") \
  __LW_ATOMIC(atomicDec##suffix, scope, unsigned, "udec_wrap") \
  __LW_ATOMIC(atomicAnd##suffix, scope, long long, "and") \
  __LW_ATOMIC(atomicOr##suffix, scope, long long, "or") \
  __LW_ATOMIC(atomicXor##suffix, scope, long long, "xor") \
  __LW_ATOMIC(atomicMin##suffix, scope, long long, "min") \
  __LW_ATOMIC(atomicMax##suffix, scope, long long, "max") \
  __LW_ATOMIC(atomicAdd##suffix, scope, float, "fadd") \
  __LW_ATOMIC(atomicAdd##suffix, scope, double, "fadd") \
  __LW_ATOMIC(atomicExch##suffix, scope, float, "xchg") \
  __LW_COMPARE_AND_SWAP(atomicCAS##suffix, scope, unsigned short)

__LW_ATOMICS(, "device")
__LW_ATOMICS(_block, "block")
__LW_ATOMICS(_system, "")

// Atomic for each element. Templates, so that a source's own version for older GPUs wins.
template <class = void>
__LW_DEVICE float2 atomicAdd(float2* address, float2 value) {
  return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y)};
}
template <class = void>
__LW_DEVICE float4 atomicAdd(float4* address, float4 value) {
  return {atomicAdd(&address->x, value.x), atomicAdd(&address->y, value.y),
          atomicAdd(&address->z, value.z), atomicAdd(&address->w, value.w)};
}

#include <lanewise/ordered_atomics.h>
