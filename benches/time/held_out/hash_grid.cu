// Interpolates a hashed grid at eight resolutions, and feeds the features to a layer of 32 neurons.
// family: gather
// grid: 16384
// block: 128
// arguments: f32[4*2^21] in 0..1, f32[2*8*2^17], f32[2*8*32], out f32[32*2^21], i32 2^21, i32 8, i32 2^17
constexpr int WIDTH = 32;

extern "C" __global__ void hash_grid(const float4* __restrict__ points, const float2* __restrict__ tables,
                                     const float2* __restrict__ weights, float* __restrict__ out, int count, int levels, int size) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  const float4 point = points[id];
  float sum[WIDTH] = {};
  for (int level = 0; level < levels; ++level) {
    const float scale = 16 << level, x = point.x * scale, y = point.y * scale, z = point.z * scale;
    const unsigned i = x, j = y, k = z;
    float2 feature = {};
#pragma unroll
    for (int corner = 0; corner < 8; ++corner) {
      const unsigned hash = (i + corner % 2) ^ (j + corner / 2 % 2) * 2654435761u ^ (k + corner / 4) * 805459861u;
      const float2 value = tables[level * size + (hash & (size - 1))];
      const float share = (corner & 1 ? x - i : 1 - x + i) * (corner & 2 ? y - j : 1 - y + j) * (corner & 4 ? z - k : 1 - z + k);
      feature.x += share * value.x, feature.y += share * value.y;
    }
#pragma unroll
    for (int n = 0; n < WIDTH; ++n) sum[n] += feature.x * weights[level * WIDTH + n].x + feature.y * weights[level * WIDTH + n].y;
  }
#pragma unroll
  for (int n = 0; n < WIDTH; ++n) out[n * count + id] = fmaxf(sum[n], 0.f);
}
