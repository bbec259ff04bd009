// Each warp reduces its share of nine features to their 45 products.
// family: streaming
// grid: 4096
// block: 256
// arguments: f32[9*48*2^20], out f32[45*2^15], i32 48*2^20
constexpr int FEATURES = 9, PAIRS = FEATURES * (FEATURES + 1) / 2;

extern "C" __global__ void covariance(const float* __restrict__ samples, float* __restrict__ partial, int count) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  float sum[PAIRS] = {};
#pragma unroll 2
  for (int at = id; at < count; at += gridDim.x * blockDim.x) {
    float x[FEATURES];
#pragma unroll
    for (int i = 0; i < FEATURES; ++i) x[i] = samples[size_t(i) * count + at];
#pragma unroll
    for (int i = 0; i < FEATURES; ++i)
#pragma unroll
      for (int j = 0; j <= i; ++j) sum[i * (i + 1) / 2 + j] += x[i] * x[j];
  }
#pragma unroll
  for (int i = 0; i < PAIRS; ++i) {
#pragma unroll
    for (int offset = 16; offset > 0; offset /= 2) sum[i] += __shfl_down_sync(~0u, sum[i], offset);
    if (threadIdx.x % 32 == 0) partial[id / 32 * PAIRS + i] = sum[i];
  }
}
