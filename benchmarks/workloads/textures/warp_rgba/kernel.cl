// OpenCL C twin of kernel.cu.
__constant sampler_t sampler = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_REPEAT | CLK_FILTER_LINEAR;

__kernel void twist(__global float4 *out, read_only image2d_t image, int width, int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    float u = x / (float)width, v = y / (float)height;
    out[y * width + x] = read_imagef(image, sampler, (float2)(1.25f * u + 0.25f * v * v, 1.25f * v - 0.25f * u * u));
}
