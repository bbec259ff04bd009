// Each thread descends eight complete trees at a time, and sums the sixteen class scores of their leaves.
// family: gather
// grid: 8192
// block: 128
// arguments: f32[16*2^20], u8[32*256] in 0..16, f32[32*256], f32[32*256*16], out f32[16*2^20], i32 2^20, i32 32, i32 8
constexpr int TOGETHER = 8;

extern "C" __global__ void decision_forest(const float* __restrict__ samples, const unsigned char* __restrict__ features,
                                           const float* __restrict__ thresholds, const float4* __restrict__ leaves,
                                           float4* __restrict__ out, int count, int trees, int depth) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x, width = 1 << depth;
  float4 score[4] = {};
  for (int first = 0; first < trees; first += TOGETHER) {
    int node[TOGETHER];
#pragma unroll
    for (int t = 0; t < TOGETHER; ++t) node[t] = 1;
    for (int level = 0; level < depth; ++level) {
#pragma unroll
      for (int t = 0; t < TOGETHER; ++t) {
        const int at = (first + t) * width + node[t];
        node[t] = 2 * node[t] + (samples[features[at] * count + id] > thresholds[at]);
      }
    }
#pragma unroll
    for (int t = 0; t < TOGETHER; ++t)
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const float4 leaf = leaves[((first + t - 1) * width + node[t]) * 4 + i];
        score[i].x += leaf.x, score[i].y += leaf.y, score[i].z += leaf.z, score[i].w += leaf.w;
      }
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) out[i * count + id] = score[i];
}
