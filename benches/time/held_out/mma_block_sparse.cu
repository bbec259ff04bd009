// A matrix of sparse 64 x 64 blocks times a dense one, with mma.sync and 64 x 32 sums for each warp.
// family: mma
// grid: 32, 256
// block: 128
// arguments: f16[256*24*64*64], i32[256*24] in 0..64, f16[4096*4096], out f16[16384*4096], i32 24, i32 4096
#include "../tensor.cuh"

extern "C" __global__ void mma_block_sparse(const uint4* __restrict__ blocks, const int* __restrict__ columns,
                                            const uint4* __restrict__ dense, unsigned* __restrict__ out, int per_row, int n) {
  __shared__ uint4 a[64 * 8], b[128 * 8];
  const int lane = threadIdx.x % 32, left = threadIdx.x / 32 * 32;
  float sum[4][4][4] = {};
  for (int at = blockIdx.y * per_row; at < (blockIdx.y + 1) * per_row; ++at) {
    __syncthreads();
    copy_tile<64, 128>(a, blocks + at * 64 * 8, 8);
    copy_tile<128, 128>(b, dense + blockIdx.x * 128 * (n / 8) + columns[at] * 8, n / 8);
    copy_commit();
    copy_wait<0>();
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      unsigned x[4][4], y[2][4];
#pragma unroll
      for (int i = 0; i < 4; ++i) load_matrices(x[i], a + swizzled(i * 16 + lane % 16, 2 * k + lane / 16));
#pragma unroll
      for (int i = 0; i < 2; ++i) load_matrices(y[i], b + swizzled(left + i * 16 + lane % 16, 2 * k + lane / 16));
#pragma unroll
      for (int i = 0; i < 16; ++i) mma_f16(sum[i / 4][i % 4], x[i / 4], y[i % 4 / 2][i % 2], y[i % 4 / 2][i % 2 + 2]);
    }
  }
  unsigned* corner = out + ((blockIdx.y * 64 + lane / 4) * n + blockIdx.x * 128 + left) / 2 + lane % 4;
#pragma unroll
  for (int i = 0; i < 8; ++i)
#pragma unroll
    for (int j = 0; j < 4; ++j) corner[i * 4 * n + j * 4] = pack_halves(sum[i / 2][j][i % 2 * 2], sum[i / 2][j][i % 2 * 2 + 1]);
}
