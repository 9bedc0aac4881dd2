// One time step of the 3D acoustic wave equation, fourth order in space. The two outermost
// layers of cells are left as they are.
__global__ void wave_step(const float *previous, const float *current, const float *speed,
                          float *next, int nx, int ny, int nz)
{
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    int z = blockIdx.z * blockDim.z + threadIdx.z;
    if (x < 2 || x >= nx - 2 || y < 2 || y >= ny - 2 || z < 2 || z >= nz - 2)
        return;

    int plane = nx * ny;
    int i = z * plane + y * nx + x;
    float inner = current[i - 1] + current[i + 1] + current[i - nx] + current[i + nx] +
                  current[i - plane] + current[i + plane];
    float outer = current[i - 2] + current[i + 2] + current[i - 2 * nx] + current[i + 2 * nx] +
                  current[i - 2 * plane] + current[i + 2 * plane];
    float laplacian = -7.5f * current[i] + (4.0f / 3.0f) * inner - (1.0f / 12.0f) * outer;
    next[i] = 2.0f * current[i] - previous[i] + speed[i] * laplacian;
}
