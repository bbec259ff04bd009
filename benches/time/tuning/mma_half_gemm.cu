// C = A B' in halves with mma.sync: a 128 x 128 tile, 64 x 64 for each warp, and two stages of cp.async.
// family: mma
// grid: 64, 64
// block: 128
// shared: 65536
// arguments: f16[8192*2048], f16[8192*2048], out f32[8192*8192], i32 8192, i32 2048
#include "../tensor.cuh"

extern "C" __global__ void __launch_bounds__(128)
    mma_half_gemm(const uint4* __restrict__ a, const uint4* __restrict__ b, float2* __restrict__ c, int n, int depth) {
  extern __shared__ uint4 stages[][2][128 * 8];
  const int lane = threadIdx.x % 32, top = threadIdx.x / 64 * 64, left = threadIdx.x / 32 % 2 * 64, chunks = depth / 8;
  const auto fetch = [&](int slice) {
    copy_tile<128, 128>(stages[slice % 2][0], a + blockIdx.y * 128 * chunks + slice * 8, chunks);
    copy_tile<128, 128>(stages[slice % 2][1], b + blockIdx.x * 128 * chunks + slice * 8, chunks);
    copy_commit();
  };
  float sum[4][8][4] = {};
  fetch(0);
  for (int slice = 0; slice < depth / 64; ++slice) {
    copy_wait<0>();
    __syncthreads();
    if (slice + 1 < depth / 64) fetch(slice + 1);
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      unsigned x[4][4], y[4][4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        load_matrices(x[i], stages[slice % 2][0] + swizzled(top + i * 16 + lane % 16, 2 * k + lane / 16));
        load_matrices(y[i], stages[slice % 2][1] + swizzled(left + i * 16 + lane % 16, 2 * k + lane / 16));
      }
#pragma unroll
      for (int i = 0; i < 4; ++i)
#pragma unroll
        for (int j = 0; j < 8; ++j) mma_f16(sum[i][j], x[i], y[j / 2][j % 2], y[j / 2][j % 2 + 2]);
    }
  }
  float2* corner = c + ((blockIdx.y * 128 + top + lane / 4) * n + blockIdx.x * 128 + left) / 2 + lane % 4;
#pragma unroll
  for (int i = 0; i < 8; ++i)
#pragma unroll
    for (int j = 0; j < 8; ++j) corner[i * 4 * n + j * 4] = {sum[i / 2][j][i % 2 * 2], sum[i / 2][j][i % 2 * 2 + 1]};
}
