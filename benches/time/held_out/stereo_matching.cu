// The best of 32 disparities by absolute differences over a 7 x 7 window, from shared tiles, for two rows in a thread.
// family: shared
// grid: 128, 128
// block: 32, 8
// arguments: f32[4160*2056], f32[4160*2056], out f32[4096*2048], out u8[4096*2048], i32 4160, i32 7
constexpr int SHIFTS = 32;

extern "C" __global__ void stereo_matching(const float* __restrict__ left, const float* __restrict__ right,
                                           float* __restrict__ costs, unsigned char* __restrict__ shifts, int pitch, int window) {
  __shared__ float near[22][38], far[22][70];
  const int x = threadIdx.x, y = threadIdx.y * 2, corner = blockIdx.y * 16 * pitch + blockIdx.x * 32;
  for (int i = threadIdx.y * 32 + x; i < 22 * 70; i += 256) {
    far[i / 70][i % 70] = right[corner + i / 70 * pitch + i % 70];
    if (i % 70 < 38) near[i / 70][i % 70] = left[corner + i / 70 * pitch + i % 70];
  }
  __syncthreads();
  float cost[2][SHIFTS] = {};
  for (int row = 0; row < window; ++row)
#pragma unroll
    for (int column = 0; column < 7; ++column)
#pragma unroll
      for (int i = 0; i < 2 * SHIFTS; ++i)
        cost[i / SHIFTS][i % SHIFTS] += fabsf(near[y + row + i / SHIFTS][x + column] - far[y + row + i / SHIFTS][x + column + i % SHIFTS]);
#pragma unroll
  for (int i = 0; i < 2; ++i) {
    float least = cost[i][0];
    int best = 0;
#pragma unroll
    for (int d = 1; d < SHIFTS; ++d)
      if (cost[i][d] < least) least = cost[i][d], best = d;
    const int pixel = (blockIdx.y * 16 + y + i) * gridDim.x * 32 + blockIdx.x * 32 + x;
    costs[pixel] = least, shifts[pixel] = best;
  }
}
