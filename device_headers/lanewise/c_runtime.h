// The part of the C and C++ run time that exists on the device.
#pragma once

extern "C" {
__device__ int printf(const char* format, ...) __attribute__((format(printf, 1, 2)));
__device__ void* malloc(size_t bytes) __attribute__((malloc));
__device__ void free(void* address);
__device__ void __assertfail(const char* condition, const char* file, unsigned line,
                             const char* function, size_t character_size) __attribute__((noreturn));
}

[[noreturn]] __LW_DEVICE void __trap() { __builtin_trap(); }
__LW_DEVICE void __brkpt() { __builtin_trap(); }

__LW_STANDARD void* memcpy(void* to, const void* from, size_t bytes) {
  return __builtin_memcpy(to, from, bytes);
}
__LW_STANDARD void* memset(void* to, int value, size_t bytes) {
  return __builtin_memset(to, value, bytes);
}

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Winline-new-delete"
#pragma clang diagnostic ignored "-Wnew-returns-null"
__LW_DEVICE void* operator new(size_t bytes) { return malloc(bytes); }
__LW_DEVICE void* operator new[](size_t bytes) { return malloc(bytes); }
__LW_DEVICE void operator delete(void* address) noexcept { free(address); }
__LW_DEVICE void operator delete[](void* address) noexcept { free(address); }
__LW_DEVICE void operator delete(void* address, size_t) noexcept { free(address); }
__LW_DEVICE void operator delete[](void* address, size_t) noexcept { free(address); }
#pragma clang diagnostic pop

__LW_STANDARD void* operator new(size_t, void* place) noexcept { return place; }
__LW_STANDARD void* operator new[](size_t, void* place) noexcept { return place; }
__LW_STANDARD void operator delete(void*, void*) noexcept {}
__LW_STANDARD void operator delete[](void*, void*) noexcept {}
