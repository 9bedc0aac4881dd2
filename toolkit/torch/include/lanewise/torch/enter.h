// Comes before each of PyTorch's headers, which must see CUDA's names as they are. They nest.
#pragma push_macro("__LW_IN_TORCH")
#undef __LW_IN_TORCH
#define __LW_IN_TORCH
#undef CUDA
#undef kCUDA
#undef is_cuda
