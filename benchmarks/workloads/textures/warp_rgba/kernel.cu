// Twists a tiled 8-bit colour image, with bilinear filtering and normalised coordinates.
__global__ void twist(float4 *out, cudaTextureObject_t image, int width, int height)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;

    float u = x / (float)width, v = y / (float)height;
    out[y * width + x] = tex2D<float4>(image, 1.25f * u + 0.25f * v * v, 1.25f * v - 0.25f * u * u);
}
