// OpenCL C twin of kernel.cu.
__constant sampler_t sampler = CLK_NORMALIZED_COORDS_TRUE | CLK_ADDRESS_CLAMP_TO_EDGE | CLK_FILTER_LINEAR;

__kernel void project(__global float *out, read_only image3d_t volume, int side, int steps)
{
    int x = get_global_id(0);
    int y = get_global_id(1);
    float u = (x + 0.5f) / side, v = (y + 0.5f) / side;

    float sum = 0;
    for (int i = 0; i < steps; i++) {
        float w = (i + 0.5f) / steps;
        sum += read_imagef(volume, sampler, (float4)(u + 0.3f * (w - 0.5f), v - 0.2f * (w - 0.5f), w, 0)).x;
    }
    out[y * side + x] = sum / steps;
}
