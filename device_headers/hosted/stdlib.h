// The system's header, but for the functions that the prelude defines for both sides.
#pragma once

#define _LIBCPP_STDLIB_H  // libc++ would add its own overloads of abs

#define abs __system_abs
#define labs __system_labs
#define llabs __system_llabs
#include_next <stdlib.h>
#undef abs
#undef labs
#undef llabs

__attribute__((noreturn)) __LW_DEVICE void abort() { __builtin_trap(); }
