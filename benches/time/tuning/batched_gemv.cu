// A warp multiplies four rows of a large matrix by six vectors.
// family: streaming
// grid: 4096
// block: 256
// arguments: f32[2^17*2048], f32[6*2048], out f32[6*2^17], i32 2048
constexpr int ROWS = 4, VECTORS = 6;

extern "C" __global__ void __launch_bounds__(256)
    batched_gemv(const float4* __restrict__ matrix, const float4* __restrict__ vectors, float* __restrict__ out, int width) {
  const int top = (blockIdx.x * 8 + threadIdx.x / 32) * ROWS, lane = threadIdx.x % 32, chunks = width / 4;
  float sum[ROWS][VECTORS] = {};
  for (int k = lane; k < chunks; k += 32) {
    float4 w[ROWS];
#pragma unroll
    for (int r = 0; r < ROWS; ++r) w[r] = matrix[size_t(top + r) * chunks + k];
#pragma unroll
    for (int v = 0; v < VECTORS; ++v) {
      const float4 x = vectors[v * chunks + k];
#pragma unroll
      for (int r = 0; r < ROWS; ++r) sum[r][v] += w[r].x * x.x + w[r].y * x.y + w[r].z * x.z + w[r].w * x.w;
    }
  }
#pragma unroll
  for (int i = 0; i < ROWS * VECTORS; ++i) {
    float total = sum[i / VECTORS][i % VECTORS];
#pragma unroll
    for (int offset = 16; offset > 0; offset /= 2) total += __shfl_down_sync(~0u, total, offset);
    if (lane == 0) out[top * VECTORS + i] = total;
  }
}
