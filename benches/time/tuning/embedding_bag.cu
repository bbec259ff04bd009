// A warp sums a weighted bag of rows of 1024 values, gathered from a large table.
// family: gather
// grid: 8192
// block: 128
// arguments: f32[1024*2^17], i32[16*2^15] in 0..2^17, f32[16*2^15], i32[2^15] in 8..17, out f32[1024*2^15]
extern "C" __global__ void embedding_bag(const float4* __restrict__ table, const int* __restrict__ rows,
                                         const float* __restrict__ weights, const int* __restrict__ sizes,
                                         float4* __restrict__ out) {
  const int bag = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
  float4 sum[8] = {};
  for (int item = 0; item < sizes[bag]; ++item) {
    const float4* row = table + size_t(rows[bag * 16 + item]) * 256 + lane;
    const float weight = weights[bag * 16 + item];
#pragma unroll
    for (int i = 0; i < 8; ++i) {
      const float4 x = row[i * 32];
      sum[i].x += weight * x.x, sum[i].y += weight * x.y, sum[i].z += weight * x.z, sum[i].w += weight * x.w;
    }
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) out[bag * 256 + i * 32 + lane] = sum[i];
}
