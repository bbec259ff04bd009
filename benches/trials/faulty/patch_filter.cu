// A 7x7 filter over 4x4 patches. Asking for one block lets ptxas take registers that it can do without: ask for two.
// family: loose bounds
// fixed: more warps, no spills
// grid: 64, 128
// block: 32, 8
// arguments: f32[8200*4104], f32[49], out f32[2^25], i32 8192
constexpr int RADIUS = 3, TAPS = 2 * RADIUS + 1, PATCH = 4;

__global__ void __launch_bounds__(256, 1)
patch_filter(const float* __restrict__ image, const float* __restrict__ taps, float* __restrict__ filtered, int width) {
  const int x = (blockIdx.x * blockDim.x + threadIdx.x) * PATCH, y = (blockIdx.y * blockDim.y + threadIdx.y) * PATCH;
  const int pitch = width + 8;
  float sum[PATCH][PATCH] = {};
#pragma unroll
  for (int row = 0; row < PATCH; ++row)
#pragma unroll
    for (int column = 0; column < PATCH; ++column)
#pragma unroll
      for (int dy = 0; dy < TAPS; ++dy)
#pragma unroll
        for (int dx = 0; dx < TAPS; ++dx)
          sum[row][column] += taps[dy * TAPS + dx] * image[(y + row + dy) * pitch + x + column + dx];
#pragma unroll
  for (int row = 0; row < PATCH; ++row)
    *reinterpret_cast<float4*>(&filtered[(y + row) * width + x]) =
        make_float4(sum[row][0], sum[row][1], sum[row][2], sum[row][3]);
}
