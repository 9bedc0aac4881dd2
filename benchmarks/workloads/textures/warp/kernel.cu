// Rotates and scales an image about its centre, with bilinear filtering.
__global__ void warp(float *out, cudaTextureObject_t image, int width, int height, float c, float s)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height)
        return;

    float u = x - 0.5f * width, v = y - 0.5f * height;
    out[y * width + x] = tex2D<float>(image, c * u - s * v + 0.5f * width, s * u + c * v + 0.5f * height);
}
