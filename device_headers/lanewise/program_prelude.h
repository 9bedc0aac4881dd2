// The start of both passes of our nvcc: CUDA's built-ins beside the system's C and C++ libraries.
#pragma once
#pragma clang system_header

// clang-format off
#include <lanewise/builtins.h>
// Before <cmath>, whose constexpr functions Clang then leaves to the host.
#include <lanewise/standard_math.h>
// clang-format on

[[noreturn]] __LW_DEVICE void __assert_fail(const char* condition, const char* file, unsigned line,
                                            const char* function) {
  __assertfail(condition, file, line, function, 1);
}
[[noreturn]] __LW_DEVICE void abort() { __trap(); }
__LW_DEVICE void* memmove(void* to, const void* from, size_t bytes) {
  return __builtin_memmove(to, from, bytes);
}

// What sources get from nvcc without asking.
#include <assert.h>
#include <ctype.h>
#include <cuda_runtime.h>
#include <lanewise/host_math.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include <cstdlib>
#include <new>
#include <utility>

__LW_DEVICE void* operator new(size_t bytes, const std::nothrow_t&) noexcept {
  return malloc(bytes);
}
__LW_DEVICE void* operator new[](size_t bytes, const std::nothrow_t&) noexcept {
  return malloc(bytes);
}
