// One step of the Gray-Scott equations on a torus.
__global__ void laplacian(float *out, const float *in, int width, int height)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;
    int left = (x + width - 1) % width, right = (x + 1) % width;
    int up = y == 0 ? height - 1 : y - 1, down = y == height - 1 ? 0 : y + 1;
    out[y * width + x] = in[y * width + left] + in[y * width + right] + in[up * width + x] +
                         in[down * width + x] - 4.0f * in[y * width + x];
}

__global__ void react(float *rate, const float *u, const float *v, unsigned n)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        rate[i] = u[i] * v[i] * v[i];
}

__global__ void advance(float *next, const float *now, const float *spread, const float *rate, float diffusion,
                        float sign, float feed, float decay, unsigned n)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        next[i] = now[i] + diffusion * spread[i] + sign * rate[i] + feed - decay * now[i];
}
