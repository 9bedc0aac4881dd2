// The system's header, but for the functions that the prelude defines for both sides.
#pragma once

#define memcpy __system_memcpy
#define memset __system_memset
#include_next <string.h>
#undef memcpy
#undef memset

__LW_DEVICE void* memmove(void* to, const void* from, size_t bytes) {
  return __builtin_memmove(to, from, bytes);
}
