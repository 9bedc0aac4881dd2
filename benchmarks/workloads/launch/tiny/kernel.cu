// So little work that the launch itself sets the time.
__global__ void tiny(int *out, int offset)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    out[i] = i + offset;
}
