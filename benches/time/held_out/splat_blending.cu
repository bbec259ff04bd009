// Blends a tile's Gaussians front to back into 32 feature channels. A pixel skips faint ones and stops when opaque.
// family: divergent
// grid: 128, 64
// block: 16, 16
// arguments: f32[4*2^18] in 0..1, f32[32*2^18], i32[8192*256] in 0..2^18, out f32[32*2^21], i32 256
constexpr int QUADS = 8;

extern "C" __global__ void splat_blending(const float4* __restrict__ shapes, const float4* __restrict__ features,
                                          const int* __restrict__ lists, float4* __restrict__ image, int length) {
  const int tile = blockIdx.y * gridDim.x + blockIdx.x;
  const float x = threadIdx.x / 16.f, y = threadIdx.y / 16.f;
  float4 sum[QUADS] = {};
  float clear = 1;
  for (int i = 0; i < length && clear > 1e-3f; ++i) {
    const int splat = lists[tile * length + i];
    const float4 shape = shapes[splat];
    const float dx = x - shape.x, dy = y - shape.y;
    const float alpha = 0.9f * shape.w * __expf(-(20 + 80 * shape.z) * (dx * dx + 0.6f * dx * dy + dy * dy));
    if (alpha < 1.f / 255) continue;
    const float weight = alpha * clear;
#pragma unroll
    for (int k = 0; k < QUADS; ++k) {
      const float4 f = features[splat * QUADS + k];
      sum[k].x += weight * f.x, sum[k].y += weight * f.y, sum[k].z += weight * f.z, sum[k].w += weight * f.w;
    }
    clear -= weight;
  }
#pragma unroll
  for (int k = 0; k < QUADS; ++k) image[(tile * QUADS + k) * 256 + threadIdx.y * 16 + threadIdx.x] = sum[k];
}
