// A warp normalises a row of 1536 values, which it holds in registers.
// family: streaming
// grid: 16384
// block: 128
// arguments: f32[1536*2^16], f32[1536], f32[1536], out f32[1536*2^16]
constexpr int VECTORS = 12, WIDTH = VECTORS * 128;

__device__ float warp_sum(float x) {
#pragma unroll
  for (int offset = 16; offset > 0; offset /= 2) x += __shfl_xor_sync(~0u, x, offset);
  return x;
}

extern "C" __global__ void __launch_bounds__(128)
    layer_norm(const float4* __restrict__ in, const float4* __restrict__ gain, const float4* __restrict__ bias,
               float4* __restrict__ out) {
  const int lane = threadIdx.x % 32, first = (blockIdx.x * 4 + threadIdx.x / 32) * (WIDTH / 4) + lane;
  float4 x[VECTORS];
  float total = 0, squares = 0;
#pragma unroll
  for (int i = 0; i < VECTORS; ++i) {
    x[i] = in[first + i * 32];
    total += x[i].x + x[i].y + x[i].z + x[i].w;
  }
  const float mean = warp_sum(total) * (1.f / WIDTH);
#pragma unroll
  for (int i = 0; i < VECTORS; ++i) {
    x[i].x -= mean, x[i].y -= mean, x[i].z -= mean, x[i].w -= mean;
    squares += x[i].x * x[i].x + x[i].y * x[i].y + x[i].z * x[i].z + x[i].w * x[i].w;
  }
  const float scale = rsqrtf(warp_sum(squares) * (1.f / WIDTH) + 1e-5f);
#pragma unroll
  for (int i = 0; i < VECTORS; ++i) {
    const float4 g = gain[lane + i * 32], b = bias[lane + i * 32];
    out[first + i * 32] = make_float4(x[i].x * scale * g.x + b.x, x[i].y * scale * g.y + b.y,
                                      x[i].z * scale * g.z + b.z, x[i].w * scale * g.w + b.w);
  }
}
