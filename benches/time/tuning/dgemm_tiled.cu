// C = A' B in doubles, with 8 x 4 sums for each thread and the next slice fetched ahead.
// family: fp64
// grid: 64, 128
// block: 128
// arguments: f64[256*8192], f64[256*4096], out f64[8192*4096], i32 8192, i32 4096, i32 256
extern "C" __global__ void dgemm_tiled(const double* __restrict__ a, const double* __restrict__ b,
                                       double* __restrict__ c, int m, int n, int depth) {
  __shared__ double a_tile[4][64], b_tile[4][64];
  const int tx = threadIdx.x % 16, ty = threadIdx.x / 16, row = threadIdx.x / 32, lane = threadIdx.x % 32;
  const double2* a_from = reinterpret_cast<const double2*>(a + row * m + blockIdx.y * 64) + lane;
  const double2* b_from = reinterpret_cast<const double2*>(b + row * n + blockIdx.x * 64) + lane;
  double2 a_next = *a_from, b_next = *b_from;
  double sum[8][4] = {};
  for (int k0 = 4; k0 <= depth; k0 += 4) {
    a_tile[row][2 * lane] = a_next.x, a_tile[row][2 * lane + 1] = a_next.y;
    b_tile[row][2 * lane] = b_next.x, b_tile[row][2 * lane + 1] = b_next.y;
    __syncthreads();
    if (k0 < depth) a_next = a_from[k0 * m / 2], b_next = b_from[k0 * n / 2];
#pragma unroll
    for (int k = 0; k < 4; ++k)
#pragma unroll
      for (int i = 0; i < 8; ++i)
#pragma unroll
        for (int j = 0; j < 4; ++j) sum[i][j] += a_tile[k][ty * 8 + i] * b_tile[k][tx + j * 16];
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < 8; ++i)
#pragma unroll
    for (int j = 0; j < 4; ++j) c[(blockIdx.y * 64 + ty * 8 + i) * n + blockIdx.x * 64 + tx + j * 16] = sum[i][j];
}
