// cuBLAS is for the host. Kernels rely on its header only for the types that it brings along.
#pragma once

#include <cuComplex.h>
#include <cuda_bf16.h>
#include <cuda_fp16.h>

using cublasHandle_t = struct cublasContext*;
