// CCCL must know that the compiler is Clang, although programs are told that it is nvcc.

// It would take our NVTX header for the whole of NVIDIA's.
#ifndef CCCL_DISABLE_NVTX
#define CCCL_DISABLE_NVTX
#endif

#include <cuda.h>
#ifdef __CUDA__
#include <lanewise/cccl.h>
#endif

#pragma push_macro("__NVCC__")
#undef __NVCC__
#include_next <cuda/std/__cccl/compiler.h>
#pragma pop_macro("__NVCC__")
