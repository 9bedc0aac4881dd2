// Comes after each of PyTorch's headers. In the extension's own code, CUDA then means the CPU.
#pragma pop_macro("__LW_IN_TORCH")

#ifndef __LW_IN_TORCH
#include <lanewise/torch/start.h>

#ifdef TORCH_LIBRARY_IMPL
#include <lanewise/torch/operators.h>
#endif

#define CUDA CPU
#define kCUDA kCPU
#define is_cuda is_cpu
#endif
