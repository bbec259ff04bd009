// The distance to the eighth nearest point. A class in a header keeps its list on the stack: unroll `insert`.
// family: rolled loop
// fixed: no stack
// grid: 2^13
// block: 128
// arguments: f32[2^21], f32[256], out f32[2^20], i32 128
#include "nearest_eight.cuh"

__global__ void nearest_eight(const float2* __restrict__ queries, const float2* __restrict__ points,
                              float* __restrict__ distances, int count) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  const float2 query = queries[id];
  Smallest<8> nearest;
  for (int i = 0; i < count; ++i) {
    const float dx = points[i].x - query.x, dy = points[i].y - query.y;
    nearest.insert(dx * dx + dy * dy);
  }
  distances[id] = nearest.last();
}
