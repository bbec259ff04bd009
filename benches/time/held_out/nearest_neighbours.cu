// The 16 nearest points to a query of twelve dimensions. Only a point that beats the worst so far is inserted.
// family: divergent
// grid: 8192
// block: 128
// arguments: f32[12*2^20], f32[12*384], out f32[16*2^20], out i32[16*2^20], i32 2^20, i32 384
constexpr int KEPT = 16, DIMENSIONS = 12;

extern "C" __global__ void nearest_neighbours(const float* __restrict__ queries, const float4* __restrict__ points,
                                              float* __restrict__ distances, int* __restrict__ indices, int count, int size) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  float query[DIMENSIONS], best[KEPT];
  int which[KEPT] = {};
#pragma unroll
  for (int i = 0; i < DIMENSIONS; ++i) query[i] = queries[i * count + id];
#pragma unroll
  for (int i = 0; i < KEPT; ++i) best[i] = 1e9f;
  for (int point = 0; point < size; ++point) {
    float distance = 0;
#pragma unroll
    for (int i = 0; i < DIMENSIONS / 4; ++i) {
      const float4 p = points[point * (DIMENSIONS / 4) + i];
      const float a = p.x - query[4 * i], b = p.y - query[4 * i + 1], c = p.z - query[4 * i + 2], d = p.w - query[4 * i + 3];
      distance += a * a + b * b + c * c + d * d;
    }
    if (distance >= best[KEPT - 1]) continue;
#pragma unroll
    for (int i = KEPT - 1; i >= 0; --i) {
      if (i > 0 && distance < best[i - 1]) best[i] = best[i - 1], which[i] = which[i - 1];
      else if (distance < best[i]) best[i] = distance, which[i] = point;
    }
  }
#pragma unroll
  for (int i = 0; i < KEPT; ++i) distances[i * count + id] = best[i], indices[i * count + id] = which[i];
}
