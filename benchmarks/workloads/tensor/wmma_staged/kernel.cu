// C = A * B for row-major A (m x k) and column-major B (k x n) in half precision. A block stages
// 128 x 32 pieces of both in shared memory, and each of its eight warps computes 32 x 64 of C.
#include <mma.h>

using namespace nvcuda;

#define TILE 128
#define DEPTH 32
#define PITCH (DEPTH + 8)

__global__ void wmma_staged(const half *a, const half *b, float *c, int n, int k)
{
    __shared__ __align__(32) half a_piece[TILE][PITCH];
    __shared__ __align__(32) half b_piece[TILE][PITCH];

    int warp = threadIdx.x / warpSize;
    int top = warp / 2 * 32;
    int left = warp % 2 * 64;
    a += blockIdx.y * TILE * k;
    b += blockIdx.x * TILE * k;
    c += (blockIdx.y * TILE + top) * n + blockIdx.x * TILE + left;

    wmma::fragment<wmma::accumulator, 16, 16, 16, float> sums[2][4];
#pragma unroll
    for (int i = 0; i < 8; i++)
        wmma::fill_fragment(sums[i / 4][i % 4], 0.0f);

    for (int base = 0; base < k; base += DEPTH) {
        for (int i = threadIdx.x; i < TILE * DEPTH / 8; i += blockDim.x) {
            int line = i / (DEPTH / 8), at = i % (DEPTH / 8) * 8;
            *(int4 *)&a_piece[line][at] = *(const int4 *)&a[line * k + base + at];
            *(int4 *)&b_piece[line][at] = *(const int4 *)&b[line * k + base + at];
        }
        __syncthreads();

#pragma unroll
        for (int step = 0; step < DEPTH; step += 16) {
            wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> a_tiles[2];
            wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> b_tile;
#pragma unroll
            for (int i = 0; i < 2; i++)
                wmma::load_matrix_sync(a_tiles[i], &a_piece[top + 16 * i][step], PITCH);
#pragma unroll
            for (int j = 0; j < 4; j++) {
                wmma::load_matrix_sync(b_tile, &b_piece[left + 16 * j][step], PITCH);
#pragma unroll
                for (int i = 0; i < 2; i++)
                    wmma::mma_sync(sums[i][j], a_tiles[i], b_tile, sums[i][j]);
            }
        }
        __syncthreads();
    }
#pragma unroll
    for (int i = 0; i < 8; i++)
        wmma::store_matrix_sync(c + i / 4 * 16 * n + i % 4 * 16, sums[i / 4][i % 4], n,
                                wmma::mem_row_major);
}
