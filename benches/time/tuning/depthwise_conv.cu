// A depthwise 5 x 5 convolution. Each thread keeps the filter and a sliding window for two columns.
// family: tiles
// grid: 2, 16, 384
// block: 128
// arguments: f32[384*516*516], f32[384*25], out f32[384*512*512], i32 512, i32 32
extern "C" __global__ void depthwise_conv(const float2* __restrict__ image, const float* __restrict__ filters,
                                          float2* __restrict__ out, int size, int rows) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * rows, pitch = (size + 4) / 2;
  const float2* from = image + (blockIdx.z * (size + 4) + y) * pitch + x;
  float w[25], window[5][6];
#pragma unroll
  for (int i = 0; i < 25; ++i) w[i] = filters[blockIdx.z * 25 + i];
  const auto load = [&](float (&line)[6], int row) {
#pragma unroll
    for (int i = 0; i < 3; ++i) {
      const float2 pair = from[row * pitch + i];
      line[2 * i] = pair.x, line[2 * i + 1] = pair.y;
    }
  };
#pragma unroll
  for (int r = 0; r < 4; ++r) load(window[r + 1], r);
  for (int row = 0; row < rows; ++row) {
#pragma unroll
    for (int i = 0; i < 24; ++i) window[i / 6][i % 6] = window[i / 6 + 1][i % 6];
    load(window[4], row + 4);
    float2 sum = {};
#pragma unroll
    for (int i = 0; i < 25; ++i) sum.x += w[i] * window[i / 5][i % 5], sum.y += w[i] * window[i / 5][i % 5 + 1];
    out[(blockIdx.z * size + y + row) * (size / 2) + x] = sum;
  }
}
