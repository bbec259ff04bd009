// arch: sm_90
// owners: gamma=32 cached=32
// others: sum_sq|value=2 inv_rms=1 row=1 src=2 dst=2 x=2 w=2 y=2 rows=1 eps=1 scaled=8
constexpr int VECS = 8, WIDTH = 32 * VECS;

__device__ inline float warp_sum(float value) {
  for (int offset = 16; offset > 0; offset /= 2) value += __shfl_xor_sync(~0u, value, offset);
  return value;
}

__global__ void rms_norm(const float* x, const float* w, float* y, int rows, float eps) {
  float4 gamma[VECS];
#pragma unroll
  for (int v = 0; v < VECS; v++) gamma[v] = reinterpret_cast<const float4*>(w)[v * 32 + threadIdx.x];
#pragma unroll 1
  for (int row = blockIdx.x; row < rows; row += gridDim.x) {
    const float4* src = reinterpret_cast<const float4*>(x) + row * WIDTH + threadIdx.x;
    float4 cached[VECS];
    float sum_sq = 0.f;
#pragma unroll
    for (int v = 0; v < VECS; v++) {
      cached[v] = __ldg(src + v * 32);
      sum_sq += cached[v].x * cached[v].x + cached[v].y * cached[v].y +
                cached[v].z * cached[v].z + cached[v].w * cached[v].w;
    }
    const float inv_rms = rsqrtf(warp_sum(sum_sq) / (4 * WIDTH) + eps);
    float4* dst = reinterpret_cast<float4*>(y) + row * WIDTH + threadIdx.x;
#pragma unroll
    for (int v = 0; v < VECS; v++) {
      float4 scaled = {cached[v].x * inv_rms * gamma[v].x, cached[v].y * inv_rms * gamma[v].y,
                       cached[v].z * inv_rms * gamma[v].z, cached[v].w * inv_rms * gamma[v].w};
      dst[v * 32] = scaled;
    }
  }
}
