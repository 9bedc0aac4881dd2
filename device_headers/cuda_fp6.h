// 6-bit floats: E2M3 and E3M2. Each takes the low bits of a byte.
#pragma once

#include <cuda_fp8.h>
#include <lanewise/finite_formats.h>

#define __CUDA_FP6_TYPES_EXIST__

using __nv_fp6_storage_t = unsigned char;
using __nv_fp6x2_storage_t = unsigned short;
using __nv_fp6x4_storage_t = unsigned;

enum __nv_fp6_interpretation_t { __NV_E2M3, __NV_E3M2 };

#define __LW_IN_FP6(call) (format == __NV_E2M3 ? __lanewise::e2m3::call : __lanewise::e3m2::call)
__LW_FINITE_CONVERSIONS(fp6, __LW_IN_FP6)

__LW_SMALL_FLOAT_STRUCTS(fp6, e2m3)
__LW_SMALL_FLOAT_STRUCTS(fp6, e3m2)
