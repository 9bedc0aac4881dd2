// Brightens an 8-bit image, one byte per thread.
__global__ void brighten(unsigned char *out, const unsigned char *in, int amount, int n)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        out[i] = min(in[i] + amount, 255);
}
