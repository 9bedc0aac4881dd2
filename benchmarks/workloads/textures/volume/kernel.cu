// Sums a volume's density along slanted rays, with trilinear filtering.
__global__ void project(float *out, cudaTextureObject_t volume, int side, int steps)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    float u = (x + 0.5f) / side, v = (y + 0.5f) / side;

    float sum = 0;
    for (int i = 0; i < steps; i++) {
        float w = (i + 0.5f) / steps;
        sum += tex3D<float>(volume, u + 0.3f * (w - 0.5f), v - 0.2f * (w - 0.5f), w);
    }
    out[y * side + x] = sum / steps;
}
