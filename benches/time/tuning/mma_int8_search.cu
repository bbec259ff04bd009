// The best dot product of each 128-byte query with a codebook. A warp keeps 48 queries in registers.
// family: mma
// grid: 4096
// block: 128
// arguments: i8[192*4096*128], i8[2048*128], out i32[192*4096], i32 2048
#include "../tensor.cuh"

constexpr int TILES = 3;

extern "C" __global__ void mma_int8_search(const unsigned* __restrict__ queries, const uint4* __restrict__ codebook,
                                           int* __restrict__ scores, int codes) {
  __shared__ uint4 tile[128 * 8];
  const int lane = threadIdx.x % 32, top = (blockIdx.x * 4 + threadIdx.x / 32) * TILES * 16 + lane / 4;
  unsigned query[TILES][4][4];
  int best[TILES][2] = {};
#pragma unroll
  for (int t = 0; t < TILES; ++t)
#pragma unroll
    for (int i = 0; i < 16; ++i) query[t][i / 4][i % 4] = queries[(top + t * 16 + i % 2 * 8) * 32 + i / 2 * 4 + lane % 4];
  for (int first = 0; first < codes; first += 128) {
    __syncthreads();
    copy_tile<128, 128>(tile, codebook + first * 8, 8);
    copy_commit();
    copy_wait<0>();
    __syncthreads();
#pragma unroll 2
    for (int row = 0; row < 128; row += 16) {
      int sum[TILES][2][4] = {};
#pragma unroll
      for (int k = 0; k < 4; ++k) {
        unsigned code[4];
        load_matrices(code, tile + swizzled(row + lane % 16, 2 * k + lane / 16));
#pragma unroll
        for (int i = 0; i < 2 * TILES; ++i) mma_int8(sum[i / 2][i % 2], query[i / 2][k], code[i % 2], code[i % 2 + 2]);
      }
#pragma unroll
      for (int t = 0; t < TILES; ++t)
#pragma unroll
        for (int i = 0; i < 8; ++i) best[t][i % 4 / 2] = max(best[t][i % 4 / 2], sum[t][i / 4][i % 4]);
    }
  }
#pragma unroll
  for (int i = 0; i < 2 * TILES; ++i) {
    int score = best[i / 2][i % 2];
    score = max(score, __shfl_xor_sync(~0u, score, 1));
    score = max(score, __shfl_xor_sync(~0u, score, 2));
    if (lane % 4 == 0) scores[top + i * 8] = score;
  }
}
