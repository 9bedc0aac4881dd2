// 4-bit floats: E2M1. Two share a byte.
#pragma once

#include <cuda_fp6.h>

#define __CUDA_FP4_TYPES_EXIST__

using __nv_fp4_storage_t = unsigned char;
using __nv_fp4x2_storage_t = unsigned char;
using __nv_fp4x4_storage_t = unsigned short;

enum __nv_fp4_interpretation_t { __NV_E2M1 };

#define __LW_IN_FP4(call) __lanewise::e2m1::call
__LW_FINITE_CONVERSIONS(fp4, __LW_IN_FP4)

__LW_SMALL_FLOAT_STRUCTS(fp4, e2m1)
