// A damped wave in a box: the interior's Laplacian, a leapfrog step, a sponge, and the largest amplitude.
#define AT(x, y, z) (((size_t)(z) * side + (y)) * side + (x))

__global__ void zero(float *data, size_t n)
{
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < n)
        data[i] = 0.0f;
}

__global__ void laplacian(float *out, const float *u, int side)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x + 1;
    int y = blockIdx.y * blockDim.y + threadIdx.y + 1;
    int z = blockIdx.z * blockDim.z + threadIdx.z + 1;
    if (x < side - 1 && y < side - 1 && z < side - 1)
        out[AT(x, y, z)] = u[AT(x - 1, y, z)] + u[AT(x + 1, y, z)] + u[AT(x, y - 1, z)] + u[AT(x, y + 1, z)] +
                           u[AT(x, y, z - 1)] + u[AT(x, y, z + 1)] - 6.0f * u[AT(x, y, z)];
}

__global__ void leapfrog(float *next, const float *now, const float *before, const float *spread, float c, size_t n)
{
    size_t i = blockIdx.x * (size_t)blockDim.x + threadIdx.x;
    if (i < n)
        next[i] = 2.0f * now[i] - before[i] + c * spread[i];
}

// Each thread walks up one column.
__global__ void sponge(float *u, const float *damping, int side)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= side || y >= side)
        return;
    for (int z = 0; z < side; ++z)
        u[AT(x, y, z)] *= damping[z];
}

__global__ void peak(unsigned *result, const float *u, size_t n)
{
    float top = 0.0f;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < n; i += blockDim.x * gridDim.x)
        top = fmaxf(top, fabsf(u[i]));
    for (int offset = 16; offset > 0; offset /= 2)
        top = fmaxf(top, __shfl_down_sync(0xffffffff, top, offset));
    if (threadIdx.x % warpSize == 0)
        atomicMax(result, __float_as_uint(top));
}
