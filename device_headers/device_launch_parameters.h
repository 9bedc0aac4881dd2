// For editors and host compilers. Our own compiler has declared these already.
#pragma once

#include <lanewise/vector_types.h>

#ifndef __CUDA__
extern const uint3 threadIdx, blockIdx;
extern const dim3 blockDim, gridDim;
extern const int warpSize;
#endif
