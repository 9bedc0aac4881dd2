// Breadth-first search, one launch per level and one thread per vertex. Threads that reach the
// same vertex in one level all write the same depth.
__global__ void start_search(int *depth, int vertices, int source)
{
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v < vertices)
        depth[v] = v == source ? 0 : -1;
}

__global__ void expand_level(const int *first_edge, const int *targets, int *depth, int vertices,
                             int level)
{
    int v = blockIdx.x * blockDim.x + threadIdx.x;
    if (v >= vertices || depth[v] != level)
        return;

    for (int e = first_edge[v]; e < first_edge[v + 1]; e++) {
        int neighbour = targets[e];
        if (depth[neighbour] < 0)
            depth[neighbour] = level + 1;
    }
}
