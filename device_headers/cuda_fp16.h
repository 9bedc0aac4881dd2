// IEEE half precision.
#pragma once

#define __CUDA_FP16_H__
#define __CUDA_FP16_TYPES_EXIST__

#define __LW_SCALAR __half
#define __LW_PAIR __half2
#define __LW_SCALAR_RAW __half_raw
#define __LW_PAIR_RAW __half2_raw
#define __LW_NATIVE _Float16
#define __LW_NAME(before, after) before##half##after
#ifndef __CUDA_NO_HALF_CONVERSIONS__
#define __LW_WITH_CONVERSIONS
#endif
#ifndef __CUDA_NO_HALF_OPERATORS__
#define __LW_WITH_OPERATORS
#endif
#ifndef __CUDA_NO_HALF2_OPERATORS__
#define __LW_WITH_PAIR_OPERATORS
#endif
#include <lanewise/float16.h>

using half = __half;
using half2 = __half2;
using nv_half = __half;
using nv_half2 = __half2;
using __nv_half = __half;
using __nv_half2 = __half2;

#define CUDART_ZERO_FP16 __ushort_as_half(0x0000)
#define CUDART_NEG_ZERO_FP16 __ushort_as_half(0x8000)
#define CUDART_MIN_DENORM_FP16 __ushort_as_half(0x0001)
#define CUDART_ONE_FP16 __ushort_as_half(0x3c00)
#define CUDART_MAX_NORMAL_FP16 __ushort_as_half(0x7bff)
#define CUDART_INF_FP16 __ushort_as_half(0x7c00)
#define CUDART_NAN_FP16 __ushort_as_half(0x7fff)
