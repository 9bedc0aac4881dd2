// OpenCL C twin of kernel.cu.
// Breadth-first search, one launch per level and one thread per vertex. Threads that reach the
// same vertex in one level all write the same depth.
__kernel void start_search(__global int *depth, int vertices, int source)
{
    int v = get_global_id(0);
    if (v < vertices)
        depth[v] = v == source ? 0 : -1;
}

__kernel void expand_level(__global const int *first_edge, __global const int *targets,
                           __global int *depth, int vertices, int level)
{
    int v = get_global_id(0);
    if (v >= vertices || depth[v] != level)
        return;

    for (int e = first_edge[v]; e < first_edge[v + 1]; e++) {
        int neighbour = targets[e];
        if (depth[neighbour] < 0)
            depth[neighbour] = level + 1;
    }
}
