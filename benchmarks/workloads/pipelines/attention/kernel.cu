// Attention scores: scale, causal mask, a softmax with one warp for each row, dropout and a cast.
#include <cuda_fp16.h>

__global__ void scale(float *out, const half *in, float factor, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = __half2float(in[i]) * factor;
}

__global__ void causal_mask(float *scores, int rows, int cols)
{
    int col = blockIdx.x * blockDim.x + threadIdx.x;
    int row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < rows && col < cols && col > row % cols)
        scores[(size_t)row * cols + col] = -1e30f;
}

__global__ void softmax(float *out, const float *in, int rows, int cols)
{
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32;
    int lane = threadIdx.x & 31;
    if (row >= rows)
        return;
    in += (size_t)row * cols;
    out += (size_t)row * cols;
    float top = -INFINITY, sum = 0.0f;
    for (int c = lane; c < cols; c += 32)
        top = fmaxf(top, in[c]);
    for (int offset = 16; offset > 0; offset >>= 1)
        top = fmaxf(top, __shfl_xor_sync(0xffffffff, top, offset));
    for (int c = lane; c < cols; c += 32)
        sum += expf(in[c] - top);
    for (int offset = 16; offset > 0; offset >>= 1)
        sum += __shfl_xor_sync(0xffffffff, sum, offset);
    for (int c = lane; c < cols; c += 32)
        out[c] = expf(in[c] - top) / sum;
}

__global__ void dropout(half *out, const float *in, const bool *keep, float factor, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = __float2half(keep[i] ? in[i] * factor : 0.0f);
}
