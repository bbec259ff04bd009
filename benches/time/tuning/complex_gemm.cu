// C = A' B in complex floats, with 4 x 8 sums for each thread.
// family: tiles
// grid: 64, 64
// block: 128
// arguments: f32[2*320*4096], f32[2*320*4096], out f32[2*4096*4096], i32 4096, i32 320
extern "C" __global__ void __launch_bounds__(128, 2)
    complex_gemm(const float2* __restrict__ a, const float2* __restrict__ b, float2* __restrict__ c, int n, int depth) {
  __shared__ float2 a_tile[8][64], b_tile[8][64];
  const int tx = threadIdx.x % 8, ty = threadIdx.x / 8;
  float2 sum[4][8] = {};
  for (int k0 = 0; k0 < depth; k0 += 8) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int row = i * 2 + threadIdx.x / 64, column = threadIdx.x % 64;
      a_tile[row][column] = a[(k0 + row) * n + blockIdx.y * 64 + column];
      b_tile[row][column] = b[(k0 + row) * n + blockIdx.x * 64 + column];
    }
    __syncthreads();
#pragma unroll 2
    for (int k = 0; k < 8; ++k)
#pragma unroll
      for (int i = 0; i < 4; ++i)
#pragma unroll
        for (int j = 0; j < 8; ++j) {
          const float2 x = a_tile[k][ty * 4 + i], y = b_tile[k][j * 8 + tx];
          sum[i][j].x = fmaf(x.x, y.x, fmaf(-x.y, y.y, sum[i][j].x));
          sum[i][j].y = fmaf(x.x, y.y, fmaf(x.y, y.x, sum[i][j].y));
        }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 4; ++i)
#pragma unroll
    for (int j = 0; j < 8; ++j) c[(blockIdx.y * 64 + ty * 4 + i) * n + blockIdx.x * 64 + j * 8 + tx] = sum[i][j];
}
