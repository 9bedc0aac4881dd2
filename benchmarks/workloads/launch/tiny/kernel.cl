// OpenCL C twin of kernel.cu.
__kernel void tiny(__global int *out, int offset)
{
    int i = get_global_id(0);
    out[i] = i + offset;
}
