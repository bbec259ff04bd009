// C = A' B, with a 128 x 128 tile for each block and 8 x 8 sums for each thread.
// family: tiles
// grid: 64, 64
// block: 256
// arguments: f32[384*8192], f32[384*8192], out f32[8192*8192], i32 8192, i32 384
extern "C" __global__ void __launch_bounds__(256)
    sgemm_tiled(const float* __restrict__ a, const float* __restrict__ b, float* __restrict__ c, int n, int depth) {
  __shared__ float4 a_tile[8][32], b_tile[8][32];
  const int tx = threadIdx.x % 16, ty = threadIdx.x / 16, row = threadIdx.x / 32, lane = threadIdx.x % 32;
  float sum[8][8] = {};
  for (int k0 = 0; k0 < depth; k0 += 8) {
    a_tile[row][lane] = reinterpret_cast<const float4*>(a + (k0 + row) * n + blockIdx.y * 128)[lane];
    b_tile[row][lane] = reinterpret_cast<const float4*>(b + (k0 + row) * n + blockIdx.x * 128)[lane];
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 8; ++k) {
      const float4 a0 = a_tile[k][ty], a1 = a_tile[k][ty + 16], b0 = b_tile[k][tx], b1 = b_tile[k][tx + 16];
      const float x[8] = {a0.x, a0.y, a0.z, a0.w, a1.x, a1.y, a1.z, a1.w};
      const float y[8] = {b0.x, b0.y, b0.z, b0.w, b1.x, b1.y, b1.z, b1.w};
#pragma unroll
      for (int i = 0; i < 8; ++i)
#pragma unroll
        for (int j = 0; j < 8; ++j) sum[i][j] += x[i] * y[j];
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    float4* line = reinterpret_cast<float4*>(c + (blockIdx.y * 128 + i / 4 * 64 + ty * 4 + i % 4) * n + blockIdx.x * 128);
    line[tx] = make_float4(sum[i][0], sum[i][1], sum[i][2], sum[i][3]);
    line[tx + 16] = make_float4(sum[i][4], sum[i][5], sum[i][6], sum[i][7]);
  }
}
