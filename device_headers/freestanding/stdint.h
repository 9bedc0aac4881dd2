// Exact-width integers, as on 64-bit Linux.
#pragma once

#define __LW_INTEGERS(bits, T) \
  using int##bits##_t = signed T; \
  using uint##bits##_t = unsigned T; \
  using int_least##bits##_t = signed T; \
  using uint_least##bits##_t = unsigned T;

__LW_INTEGERS(8, char)
__LW_INTEGERS(16, short)
__LW_INTEGERS(32, int)
__LW_INTEGERS(64, long)

using int_fast8_t = int8_t;
using uint_fast8_t = uint8_t;
using int_fast16_t = int64_t;
using uint_fast16_t = uint64_t;
using int_fast32_t = int64_t;
using uint_fast32_t = uint64_t;
using int_fast64_t = int64_t;
using uint_fast64_t = uint64_t;
using intptr_t = int64_t;
using uintptr_t = uint64_t;
using intmax_t = int64_t;
using uintmax_t = uint64_t;

#define INT8_MAX 127
#define INT8_MIN (-INT8_MAX - 1)
#define UINT8_MAX 255
#define INT8_C(x) x
#define UINT8_C(x) x

#define INT16_MAX 32767
#define INT16_MIN (-INT16_MAX - 1)
#define UINT16_MAX 65535
#define INT16_C(x) x
#define UINT16_C(x) x

#define INT32_MAX 2147483647
#define INT32_MIN (-INT32_MAX - 1)
#define UINT32_MAX 4294967295U
#define INT32_C(x) x
#define UINT32_C(x) x##U

#define INT64_MAX 9223372036854775807L
#define INT64_MIN (-INT64_MAX - 1)
#define UINT64_MAX 18446744073709551615UL
#define INT64_C(x) x##L
#define UINT64_C(x) x##UL

#define INTPTR_MIN INT64_MIN
#define INTPTR_MAX INT64_MAX
#define INTMAX_MIN INT64_MIN
#define INTMAX_MAX INT64_MAX
#define PTRDIFF_MIN INT64_MIN
#define PTRDIFF_MAX INT64_MAX
#define UINTPTR_MAX UINT64_MAX
#define UINTMAX_MAX UINT64_MAX
#define SIZE_MAX UINT64_MAX
