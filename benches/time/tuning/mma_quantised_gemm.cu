// C = A B' in 8-bit integers with mma.sync, 64 x 32 for each warp, scaled by row and column at the end.
// family: mma
// grid: 64, 64
// block: 256
// arguments: i8[8192*4096], i8[8192*4096], f32[8192], f32[8192], out f32[8192*8192], i32 8192, i32 4096
#include "../tensor.cuh"

extern "C" __global__ void __launch_bounds__(256, 2)
    mma_quantised_gemm(const uint4* __restrict__ a, const uint4* __restrict__ b, const float* __restrict__ row_scales,
                       const float2* __restrict__ column_scales, float2* __restrict__ c, int n, int depth) {
  __shared__ uint4 a_tile[128 * 8], b_tile[128 * 8];
  const int lane = threadIdx.x % 32, top = threadIdx.x / 128 * 64, left = threadIdx.x / 32 % 4 * 32, chunks = depth / 16;
  int sum[4][4][4] = {};
  for (int first = 0; first < chunks; first += 8) {
    copy_tile<128, 256>(a_tile, a + blockIdx.y * 128 * chunks + first, chunks);
    copy_tile<128, 256>(b_tile, b + blockIdx.x * 128 * chunks + first, chunks);
    copy_commit();
    copy_wait<0>();
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      unsigned y[2][4];
#pragma unroll
      for (int j = 0; j < 2; ++j) load_matrices(y[j], b_tile + swizzled(left + j * 16 + lane % 16, 2 * k + lane / 16));
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        unsigned x[4];
        load_matrices(x, a_tile + swizzled(top + i * 16 + lane % 16, 2 * k + lane / 16));
#pragma unroll
        for (int j = 0; j < 4; ++j) mma_int8(sum[i][j], x, y[j / 2][j % 2], y[j / 2][j % 2 + 2]);
      }
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 8; ++i)
#pragma unroll
    for (int j = 0; j < 4; ++j) {
      const int row = blockIdx.y * 128 + top + i * 8 + lane / 4, pair = (blockIdx.x * 128 + left) / 2 + j * 4 + lane % 4;
      const int* sums = sum[i / 2][j] + i % 2 * 2;
      const float2 scale = column_scales[pair];
      c[row * (n / 2) + pair] = {sums[0] * row_scales[row] * scale.x, sums[1] * row_scales[row] * scale.y};
    }
}
