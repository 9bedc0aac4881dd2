// An unsharp mask on interleaved RGB bytes: luma, a separable blur, sharpening, and back to bytes.
__constant__ float taps[5];

__global__ void luma(float *out, const unsigned char *rgb, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = 0.25f * rgb[3 * i] + 0.625f * rgb[3 * i + 1] + 0.125f * rgb[3 * i + 2];
}

__global__ void blur_rows(float *out, const float *in, int width, int height)
{
    __shared__ float tile[128 + 4];
    int x = blockIdx.x * 128 + threadIdx.x, y = blockIdx.y;
    for (int t = threadIdx.x; t < 128 + 4; t += 128)
        tile[t] = in[y * width + min(max((int)blockIdx.x * 128 + t - 2, 0), width - 1)];
    __syncthreads();
    if (x >= width)
        return;
    float sum = 0.0f;
    for (int k = 0; k < 5; ++k)
        sum += taps[k] * tile[threadIdx.x + k];
    out[y * width + x] = sum;
}

__global__ void blur_columns(float *out, const float *in, int width, int height)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;
    float sum = 0.0f;
    for (int k = -2; k <= 2; ++k) {
        int row = y + k;
        if (row < 0) row = 0;
        if (row > height - 1) row = height - 1;
        sum += taps[k + 2] * in[row * width + x];
    }
    out[y * width + x] = sum;
}

__global__ void sharpen(float *out, const float *sharp, const float *soft, float amount, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = sharp[i] + amount * (sharp[i] - soft[i]);
}

__global__ void to_bytes(unsigned char *out, const float *in, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = (unsigned char)fminf(fmaxf(in[i], 0.0f), 255.0f);
}
