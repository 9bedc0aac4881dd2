// Of cuFFT's extensions, the plans that name their types.
#pragma once

#include <cufft.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
#define __LW_TYPED_PLAN                                                                      \
  cufftHandle plan, int rank, long long *sizes, long long *in_sizes, long long in_step,      \
      long long in_distance, cudaDataType in_type, long long *out_sizes, long long out_step, \
      long long out_distance, cudaDataType out_type, long long batches, size_t *work_bytes,  \
      cudaDataType compute
cufftResult cufftXtMakePlanMany(__LW_TYPED_PLAN);
cufftResult cufftXtGetSizeMany(__LW_TYPED_PLAN);
cufftResult cufftXtExec(cufftHandle plan, void* in, void* out, int direction);
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
