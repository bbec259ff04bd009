// Many steps of diffusion on independent periodic patches of 64 x 64, with a conductivity for each cell.
// family: shared
// grid: 4096
// block: 256
// arguments: f32[2^24], f32[2^24] in 0.05..0.2, f32[2^24] in 0..0.01, out f32[2^24], i32 96
constexpr int ROWS = 16;

extern "C" __global__ void heat_patches(const float* __restrict__ start, const float* __restrict__ conductivity,
                                        const float* __restrict__ sources, float* __restrict__ end, int steps) {
  __shared__ float patch[64][64];
  const int x = threadIdx.x % 64, y = threadIdx.x / 64 * ROWS, first = blockIdx.x * 4096 + y * 64 + x;
  float heat[ROWS], rate[ROWS], source[ROWS];
#pragma unroll
  for (int i = 0; i < ROWS; ++i)
    heat[i] = start[first + i * 64], rate[i] = conductivity[first + i * 64], source[i] = sources[first + i * 64];
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int i = 0; i < ROWS; ++i) patch[y + i][x] = heat[i];
    __syncthreads();
    float above = patch[(y + 63) % 64][x];
#pragma unroll
    for (int i = 0; i < ROWS; ++i) {
      const float below = i + 1 < ROWS ? heat[i + 1] : patch[(y + ROWS) % 64][x];
      const float around = above + below + patch[y + i][(x + 1) % 64] + patch[y + i][(x + 63) % 64];
      above = heat[i];
      heat[i] += rate[i] * (around - 4 * heat[i]) + source[i];
    }
    __syncthreads();
  }
#pragma unroll
  for (int i = 0; i < ROWS; ++i) end[first + i * 64] = heat[i];
}
