// OpenCL C twin of kernel.cu.
__constant sampler_t sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

__kernel void warp(__global float *out, read_only image2d_t image, int width, int height, float c, float s)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    float u = x - 0.5f * width, v = y - 0.5f * height;
    float2 at = (float2)(c * u - s * v + 0.5f * width, s * u + c * v + 0.5f * height);
    out[y * width + x] = read_imagef(image, sampler, at).x;
}
