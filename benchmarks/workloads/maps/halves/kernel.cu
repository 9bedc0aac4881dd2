// Scales half-precision values, one per thread.
#include <cuda_fp16.h>

__global__ void scale(half *out, const half *in, float factor, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = __float2half(__half2float(in[i]) * factor);
}
