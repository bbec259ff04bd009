// Michaelis-Menten uptake along a chain. The calls for division's slow path push it over its cap: divide
// approximately, or raise the cap.
// family: division
// fixed: no spills
// flags: -maxrregcount=56
// grid: 2^12
// block: 256
// arguments: f32[22*2^20] in 0.1..1, f32[22*2^20] in 0.5..2, out f32[22*2^20], i32 32
enum { POOLS = 22 };

__global__ void saturating_uptake(const float* __restrict__ start, const float* __restrict__ affinities,
                                  float* __restrict__ end, int steps) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x, count = gridDim.x * blockDim.x;
  float pool[POOLS], affinity[POOLS];
#pragma unroll
  for (int i = 0; i < POOLS; ++i) {
    pool[i] = start[i * count + id];
    affinity[i] = affinities[i * count + id];
  }
  for (int step = 0; step < steps; ++step) {
#pragma unroll
    for (int i = 0; i < POOLS; ++i) {
      const float flow = 0.05f * pool[i] / (affinity[i] + pool[i]);
      pool[i] -= flow;
      pool[(i + 1) % POOLS] += flow;
    }
  }
#pragma unroll
  for (int i = 0; i < POOLS; ++i) end[i * count + id] = pool[i];
}
