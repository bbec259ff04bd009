// A direct 3 x 3 convolution. Each thread makes four rows of eight output channels.
// family: tiles
// grid: 8, 256, 4
// block: 128
// arguments: f32[16*1026*1026], f32[4*16*9*8], out f32[32*1024*1024], i32 1024, i32 16
extern "C" __global__ void conv3x3(const float* __restrict__ image, const float* __restrict__ weights,
                                   float* __restrict__ out, int size, int channels) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * 4, pitch = size + 2;
  const float4* filter = reinterpret_cast<const float4*>(weights) + blockIdx.z * channels * 18;
  float sum[4][8] = {};
  for (int c = 0; c < channels; ++c) {
    float patch[6][3];
#pragma unroll
    for (int i = 0; i < 18; ++i) patch[i / 3][i % 3] = image[(c * pitch + y + i / 3) * pitch + x + i % 3];
#pragma unroll
    for (int tap = 0; tap < 9; ++tap) {
      const float4 low = filter[c * 18 + tap * 2], high = filter[c * 18 + tap * 2 + 1];
      const float w[8] = {low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w};
#pragma unroll
      for (int r = 0; r < 4; ++r)
#pragma unroll
        for (int f = 0; f < 8; ++f) sum[r][f] += w[f] * patch[r + tap / 3][tap % 3];
    }
  }
#pragma unroll
  for (int f = 0; f < 8; ++f)
#pragma unroll
    for (int r = 0; r < 4; ++r) out[((blockIdx.z * 8 + f) * size + y + r) * size + x] = fmaxf(sum[r][f], 0.f);
}
