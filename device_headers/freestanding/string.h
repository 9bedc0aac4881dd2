// memcpy and memset are in the prelude.
#pragma once

__LW_ANYWHERE void* memmove(void* to, const void* from, size_t bytes) {
  return __builtin_memmove(to, from, bytes);
}
