// A min-plus product with 6 x 6 results for each thread. Its 512 threads fit once on an SM, or twice with a few spills.
// family: spills_win
// grid: 32, 64
// block: 32, 16
// arguments: f32[256*6144] in 0..9, f32[256*6144] in 0..9, out f32[6144*6144], i32 6144, i32 256
constexpr int R = 6;

extern "C" __global__ void shortest_paths(const float* __restrict__ into, const float* __restrict__ onward,
                                          float* __restrict__ distance, int n, int stops) {
  __shared__ float first_leg[16][16 * R], second_leg[16][32 * R];
  const int tx = threadIdx.x, ty = threadIdx.y;
  float best[R][R];
#pragma unroll
  for (int i = 0; i < R * R; ++i) best[i / R][i % R] = INFINITY;
  for (int start = 0; start < stops; start += 16) {
#pragma unroll
    for (int i = 0; i < R / 2; ++i) first_leg[ty][i * 32 + tx] = into[(start + ty) * n + blockIdx.y * 16 * R + i * 32 + tx];
#pragma unroll
    for (int j = 0; j < R; ++j) second_leg[ty][j * 32 + tx] = onward[(start + ty) * n + (blockIdx.x * R + j) * 32 + tx];
    __syncthreads();
#pragma unroll 4
    for (int k = 0; k < 16; ++k)
#pragma unroll
      for (int i = 0; i < R; ++i)
#pragma unroll
        for (int j = 0; j < R; ++j) best[i][j] = fminf(best[i][j], first_leg[k][ty * R + i] + second_leg[k][j * 32 + tx]);
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < R; ++i)
#pragma unroll
    for (int j = 0; j < R; ++j) distance[((blockIdx.y * 16 + ty) * R + i) * n + (blockIdx.x * R + j) * 32 + tx] = best[i][j];
}
