// Bitonic sort of a power-of-two number of keys. Each thread compares one pair; steps whose pairs
// lie within one tile run in shared memory.
#define THREADS 256
#define TILE (2 * THREADS)

__device__ void order_shared(unsigned *tile, unsigned thread, unsigned stride, bool ascending)
{
    unsigned i = 2 * thread - (thread & (stride - 1));
    unsigned a = tile[i], b = tile[i + stride];
    if ((a > b) == ascending) {
        tile[i] = b;
        tile[i + stride] = a;
    }
}

__global__ void sort_tiles(const unsigned *in, unsigned *keys)
{
    __shared__ unsigned tile[TILE];
    unsigned t = threadIdx.x;
    unsigned pair = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned base = blockIdx.x * TILE;
    tile[t] = in[base + t];
    tile[t + THREADS] = in[base + t + THREADS];
    for (unsigned size = 2; size <= TILE; size *= 2) {
        for (unsigned stride = size / 2; stride > 0; stride /= 2) {
            __syncthreads();
            order_shared(tile, t, stride, (pair & (size / 2)) == 0);
        }
    }
    __syncthreads();
    keys[base + t] = tile[t];
    keys[base + t + THREADS] = tile[t + THREADS];
}

__global__ void merge_global(unsigned *keys, int size, int stride)
{
    unsigned pair = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned i = 2 * pair - (pair & (stride - 1));
    unsigned a = keys[i], b = keys[i + stride];
    if ((a > b) == ((pair & (size / 2)) == 0)) {
        keys[i] = b;
        keys[i + stride] = a;
    }
}

__global__ void merge_tiles(unsigned *keys, int size)
{
    __shared__ unsigned tile[TILE];
    unsigned t = threadIdx.x;
    unsigned pair = blockIdx.x * blockDim.x + threadIdx.x;
    unsigned base = blockIdx.x * TILE;
    tile[t] = keys[base + t];
    tile[t + THREADS] = keys[base + t + THREADS];
    for (unsigned stride = THREADS; stride > 0; stride /= 2) {
        __syncthreads();
        order_shared(tile, t, stride, (pair & (size / 2)) == 0);
    }
    __syncthreads();
    keys[base + t] = tile[t];
    keys[base + t + THREADS] = tile[t + THREADS];
}
