// C = A * B for row-major A (m x k) and B (k x n) in half precision. Each warp computes one 16 x 16
// tile, straight from global memory.
#include <mma.h>

using namespace nvcuda;

__global__ void wmma_direct(const half *a, const half *b, float *c, int m, int n, int k)
{
    int col = (blockIdx.x * blockDim.x + threadIdx.x) / warpSize * 16;
    int row = (blockIdx.y * blockDim.y + threadIdx.y) * 16;
    if (row >= m || col >= n)
        return;

    wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a_tile;
    wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::row_major> b_tile;
    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sum;
    wmma::fill_fragment(sum, 0.0f);
    for (int base = 0; base < k; base += 16) {
        wmma::load_matrix_sync(a_tile, a + row * k + base, k);
        wmma::load_matrix_sync(b_tile, b + base * n + col, n);
        wmma::mma_sync(sum, a_tile, b_tile, sum);
    }
    wmma::store_matrix_sync(c + row * n + col, sum, n, wmma::mem_row_major);
}
