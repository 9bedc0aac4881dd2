// module_1.ptx is what `lanewise nvcc -ptx module_1.cu` made of this.
__device__ int half_of_it = 21;

extern "C" __global__ void answer(int* out) { *out = 2 * half_of_it; }
