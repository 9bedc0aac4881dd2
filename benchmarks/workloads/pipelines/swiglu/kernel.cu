// A gated activation, a residual, and an RMS norm whose statistics come from a kernel of their own.
__global__ void silu_and_multiply(float *out, const float *in, int cols)
{
    const long long token = blockIdx.x;
    for (long long c = threadIdx.x; c < cols; c += blockDim.x) {
        const float gate = in[token * 2 * cols + c];
        out[token * cols + c] = gate / (1.0f + expf(-gate)) * in[token * 2 * cols + cols + c];
    }
}

__global__ void add_in_place(float *x, const float *y, long long n)
{
    const long long i = blockIdx.x * (long long)blockDim.x + threadIdx.x;
    if (i < n)
        x[i] += y[i];
}

__global__ void inverse_rms(float *out, const float *x, int cols)
{
    extern __shared__ float partial[];
    float sum = 0.0f;
    for (int c = threadIdx.x; c < cols; c += blockDim.x)
        sum += x[blockIdx.x * cols + c] * x[blockIdx.x * cols + c];
    partial[threadIdx.x] = sum;
    __syncthreads();
    for (unsigned step = blockDim.x >> 1; step > 0; step >>= 1) {
        if (threadIdx.x < step)
            partial[threadIdx.x] += partial[threadIdx.x + step];
        __syncthreads();
    }
    if (threadIdx.x == 0)
        out[blockIdx.x] = rsqrtf(partial[0] / cols + 1e-6f);
}

__global__ void normalize(float *out, const float *x, const float *factor, const float *gain, int cols, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = x[i] * factor[i / cols] * gain[i % cols];
}
