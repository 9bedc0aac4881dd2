// bfloat16. As with NVIDIA's header, half precision comes with it.
#pragma once

#include <cuda_fp16.h>

#define __CUDA_BF16_H__
#define __CUDA_BF16_TYPES_EXIST__

#define __LW_SCALAR __nv_bfloat16
#define __LW_PAIR __nv_bfloat162
#define __LW_SCALAR_RAW __nv_bfloat16_raw
#define __LW_PAIR_RAW __nv_bfloat162_raw
#define __LW_NATIVE __bf16
#define __LW_NAME(before, after) before##bfloat16##after
#ifndef __CUDA_NO_BFLOAT16_CONVERSIONS__
#define __LW_WITH_CONVERSIONS
#endif
#ifndef __CUDA_NO_BFLOAT16_OPERATORS__
#define __LW_WITH_OPERATORS
#endif
#ifndef __CUDA_NO_BFLOAT162_OPERATORS__
#define __LW_WITH_PAIR_OPERATORS
#endif
#include <lanewise/float16.h>

using nv_bfloat16 = __nv_bfloat16;
using nv_bfloat162 = __nv_bfloat162;

#define CUDART_ZERO_BF16 __ushort_as_bfloat16(0x0000)
#define CUDART_NEG_ZERO_BF16 __ushort_as_bfloat16(0x8000)
#define CUDART_MIN_DENORM_BF16 __ushort_as_bfloat16(0x0001)
#define CUDART_ONE_BF16 __ushort_as_bfloat16(0x3f80)
#define CUDART_MAX_NORMAL_BF16 __ushort_as_bfloat16(0x7f7f)
#define CUDART_INF_BF16 __ushort_as_bfloat16(0x7f80)
#define CUDART_NAN_BF16 __ushort_as_bfloat16(0x7fff)
