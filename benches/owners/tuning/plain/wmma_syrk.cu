// arch: sm_86
// owners: gram=96 left=12 right=16
// others: warpRow=1 warpCol=1 kk=1 X=14 G=10 n=1 depth=1
#include <mma.h>
using namespace nvcuda;

#define WARP_ROWS 3
#define WARP_COLS 4

__global__ void gramMatrix(const half *X, float *G, int n, int depth) {
    int warpRow = (blockIdx.y * blockDim.y + threadIdx.y) * 16 * WARP_ROWS;
    int warpCol = blockIdx.x * 16 * WARP_COLS;

    wmma::fragment<wmma::accumulator, 16, 16, 16, float> gram[WARP_ROWS][WARP_COLS];
    for (auto &strip : gram)
        for (auto &piece : strip)
            wmma::fill_fragment(piece, 0.0f);

#pragma unroll 1
    for (int kk = 0; kk < depth; kk += 16) {
        wmma::fragment<wmma::matrix_a, 16, 16, 16, half, wmma::row_major> left[WARP_ROWS];
        wmma::fragment<wmma::matrix_b, 16, 16, 16, half, wmma::col_major> right[WARP_COLS];
        for (int i = 0; i < WARP_ROWS; i++)
            wmma::load_matrix_sync(left[i], X + kk * n + (warpRow + 16 * i) * 16, 16);
        for (int j = 0; j < WARP_COLS; j++)
            wmma::load_matrix_sync(right[j], X + kk * n + (warpCol + 16 * j) * 16, 16);
#pragma unroll
        for (int i = 0; i < WARP_ROWS; i++)
#pragma unroll
            for (int j = 0; j < WARP_COLS; j++)
                wmma::mma_sync(gram[i][j], left[i], right[j],
                               gram[i][j]);
    }
#pragma unroll
    for (int i = 0; i < WARP_ROWS; i++)
#pragma unroll
        for (int j = 0; j < WARP_COLS; j++)
            wmma::store_matrix_sync(G + (warpRow + 16 * i) * n + warpCol + 16 * j, gram[i][j], n, wmma::mem_row_major);
}
