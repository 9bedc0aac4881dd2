// A tensor library's style: generic kernels over functors, with 64-bit indices.
struct Square { __device__ float operator()(float x) const { return x * x; } };
struct Softsign { __device__ float operator()(float x) const { return x / (1.0f + fabsf(x)); } };
struct Minus { __device__ float operator()(float a, float b) const { return a - b; } };
struct Times { __device__ float operator()(float a, float b) const { return a * b; } };

template <class Op>
__global__ void unary(float *__restrict__ out, const float *__restrict__ in, size_t n)
{
    const size_t stride = (size_t)gridDim.x * blockDim.x;
    for (size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x; i < n; i += stride)
        out[i] = Op()(in[i]);
}

// Each block takes a tile of ITEMS elements for each thread.
template <class Op, int ITEMS>
__global__ void binary(float *out, const float *a, const float *b, long long n)
{
    long long i = (long long)blockIdx.x * blockDim.x * ITEMS + threadIdx.x;
#pragma unroll
    for (int item = 0; item < ITEMS; ++item, i += blockDim.x) {
        if (i < n)
            out[i] = Op()(a[i], b[i]);
    }
}

__global__ void scale4(float4 *data, float factor, unsigned quads)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < quads) {
        float4 v = data[i];
        data[i] = make_float4(v.x * factor, v.y * factor, v.z * factor, v.w * factor);
    }
}
