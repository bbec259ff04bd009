// Each thread follows ten walks through a graph with four edges to a node, and sums the weights on the way.
// family: gather
// grid: 4096
// block: 128
// arguments: i32[4*2^20] in 0..2^20, f32[2^20], out f32[10*2^19], i32 2^20, i32 16
constexpr int WALKS = 10;

extern "C" __global__ void random_walks(const int* __restrict__ edges, const float* __restrict__ weights,
                                        float* __restrict__ totals, int nodes, int length) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x, all = gridDim.x * blockDim.x;
  int node[WALKS];
  unsigned seed[WALKS];
  float total[WALKS] = {};
#pragma unroll
  for (int i = 0; i < WALKS; ++i) seed[i] = (i * all + id) * 2654435761u, node[i] = (i * all + id) & (nodes - 1);
  for (int step = 0; step < length; ++step) {
#pragma unroll
    for (int i = 0; i < WALKS; ++i) {
      seed[i] = seed[i] * 1664525 + 1013904223;
      total[i] = total[i] * 0.85f + weights[node[i]];
      node[i] = edges[node[i] * 4 + (seed[i] >> 30)];
    }
  }
#pragma unroll
  for (int i = 0; i < WALKS; ++i) totals[i * all + id] = total[i];
}
