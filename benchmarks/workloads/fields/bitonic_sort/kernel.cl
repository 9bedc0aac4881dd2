// OpenCL C twin of kernel.cu.
// Bitonic sort of a power-of-two number of keys. Each thread compares one pair; steps whose pairs
// lie within one tile run in shared memory.
#define THREADS 256
#define TILE (2 * THREADS)

void order_shared(__local unsigned *tile, unsigned thread, unsigned stride, bool ascending)
{
    unsigned i = 2 * thread - (thread & (stride - 1));
    unsigned a = tile[i], b = tile[i + stride];
    if ((a > b) == ascending) {
        tile[i] = b;
        tile[i + stride] = a;
    }
}

__kernel void sort_tiles(__global const unsigned *in, __global unsigned *keys)
{
    __local unsigned tile[TILE];
    unsigned t = get_local_id(0);
    unsigned pair = get_global_id(0);
    unsigned base = get_group_id(0) * TILE;
    tile[t] = in[base + t];
    tile[t + THREADS] = in[base + t + THREADS];
    for (unsigned size = 2; size <= TILE; size *= 2) {
        for (unsigned stride = size / 2; stride > 0; stride /= 2) {
            barrier(CLK_LOCAL_MEM_FENCE);
            order_shared(tile, t, stride, (pair & (size / 2)) == 0);
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    keys[base + t] = tile[t];
    keys[base + t + THREADS] = tile[t + THREADS];
}

__kernel void merge_global(__global unsigned *keys, int size, int stride)
{
    unsigned pair = get_global_id(0);
    unsigned i = 2 * pair - (pair & (stride - 1));
    unsigned a = keys[i], b = keys[i + stride];
    if ((a > b) == ((pair & (size / 2)) == 0)) {
        keys[i] = b;
        keys[i + stride] = a;
    }
}

__kernel void merge_tiles(__global unsigned *keys, int size)
{
    __local unsigned tile[TILE];
    unsigned t = get_local_id(0);
    unsigned pair = get_global_id(0);
    unsigned base = get_group_id(0) * TILE;
    tile[t] = keys[base + t];
    tile[t + THREADS] = keys[base + t + THREADS];
    for (unsigned stride = THREADS; stride > 0; stride /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        order_shared(tile, t, stride, (pair & (size / 2)) == 0);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    keys[base + t] = tile[t];
    keys[base + t + THREADS] = tile[t + THREADS];
}
