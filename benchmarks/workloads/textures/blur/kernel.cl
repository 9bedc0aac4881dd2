// OpenCL C twin of kernel.cu.
__constant sampler_t sampler = CLK_NORMALIZED_COORDS_FALSE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_NEAREST;

__kernel void blur(__global float *out, read_only image2d_t image, int width, int height)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    if (x >= width || y >= height)
        return;

    float sum = 0;
    for (int dy = -2; dy <= 2; dy++)
        for (int dx = -2; dx <= 2; dx++)
            sum += read_imagef(image, sampler, (float2)(x + dx + 0.5f, y + dy + 0.5f)).x;
    out[y * width + x] = sum / 25;
}
