// Quantisation by rows: calibrate, transpose through shared memory, find each row's range, and round to bytes.
__global__ void calibrate(float *out, const unsigned short *raw, const float *dark, int cols, int n)
{
    int i = min((int)(blockIdx.x * blockDim.x + threadIdx.x), n - 1);
    out[i] = raw[i] - dark[i % cols];
}

__global__ void transpose(float *out, const float *in, int rows, int cols)
{
    __shared__ float tile[32][33];
    int x = blockIdx.x * 32 + threadIdx.x, y = blockIdx.y * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8)
        if (x < cols && y + j < rows)
            tile[threadIdx.y + j][threadIdx.x] = in[(y + j) * cols + x];
    __syncthreads();
    x = blockIdx.y * 32 + threadIdx.x, y = blockIdx.x * 32 + threadIdx.y;
    for (int j = 0; j < 32; j += 8)
        if (x < rows && y + j < cols)
            out[(y + j) * rows + x] = tile[threadIdx.x][threadIdx.y + j];
}

// One warp for each row, with the warps of a block along y.
__global__ void row_range(float *range, const float *in, int rows, int cols)
{
    int row = blockIdx.x * blockDim.y + threadIdx.y;
    if (row >= rows)
        return;
    float top = 0.0f;
    for (const float *p = in + row * cols + threadIdx.x, *end = in + (row + 1) * cols; p < end; p += 32)
        top = fmaxf(top, fabsf(*p));
    for (int offset = 16; offset > 0; offset /= 2)
        top = fmaxf(top, __shfl_down_sync(0xffffffff, top, offset));
    if (threadIdx.x == 0)
        range[row] = top;
}

__global__ void to_step(float *range, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        range[i] /= 127.0f;
}

__global__ void round_to_bytes(signed char *out, const float *in, const float *step, int rows, int cols)
{
    int col = blockIdx.x * blockDim.x + threadIdx.x, row = blockIdx.y;
    if (col < cols)
        out[row * cols + col] = (signed char)__float2int_rn(in[row * cols + col] / step[row]);
}
