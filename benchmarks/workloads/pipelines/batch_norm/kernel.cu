// The end of a convolutional block on NCHW data: batch norm, residual, ReLU and 2 x 2 max pooling.
__global__ void fold_statistics(float *slope, float *offset, const float *mean, const float *variance, int channels)
{
    int c = threadIdx.x;
    if (c < channels) {
        slope[c] = 1.0f / sqrtf(variance[c] + 1e-5f);
        offset[c] = -mean[c] * slope[c];
    }
}

__global__ void batch_norm(float *out, const float *in, const float *slope, const float *offset, int plane)
{
    int at = blockIdx.x * blockDim.x + threadIdx.x, c = blockIdx.y;
    if (at >= plane)
        return;
    size_t i = ((size_t)blockIdx.z * gridDim.y + c) * plane + at;
    out[i] = in[i] * slope[c] + offset[c];
}

__global__ void add_relu(float *x, const float *skip, int n)
{
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += gridDim.x * blockDim.x)
        x[i] = fmaxf(x[i] + skip[i], 0.0f);
}

__global__ void max_pool(float *out, const float *in, int side, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    int half = side / 2, x = i % half, y = i / half % half, image = i / half / half;
    const float *corner = in + (image * side + 2 * y) * side + 2 * x;
    float best = corner[0];
    for (int dy = 0; dy < 2; ++dy)
        for (int dx = 0; dx < 2; ++dx)
            best = fmaxf(best, corner[dy * side + dx]);
    out[i] = best;
}
