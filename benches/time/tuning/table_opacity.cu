// Finds each cell's place in a large table by bisection, and only then mixes its 24 abundances, which are doubles.
// family: spills_win
// grid: 8192
// block: 256
// arguments: f64[24*2^21] in 0..1, f32[2^24] in 0..1, f64[24*1024], out f64[2^21], i32 2^21, i32 24, i32 4
constexpr int SPECIES = 24;

extern "C" __global__ void table_opacity(const double* __restrict__ abundances, const float* __restrict__ splits,
                                         const double* __restrict__ sections, double* __restrict__ opacity, int cells,
                                         int levels, int groups) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  double share[SPECIES], total = 0, sum = 0;
#pragma unroll
  for (int i = 0; i < SPECIES; ++i) total += share[i] = abundances[i * cells + id];
  for (int group = 0; group < groups; ++group) {
    // The cells of a warp share one temperature.
    float key = __shfl_sync(~0u, float(total), 0) * (group + 1);
    int node = 1;
    for (int level = 0; level < levels; ++level) {
      key = 3 * key - floorf(3 * key);
      node = 2 * node + (key > splits[node]);
    }
#pragma unroll
    for (int i = 0; i < SPECIES; ++i) sum += share[i] * sections[node % 1024 * SPECIES + i];
  }
  opacity[id] = sum / total;
}
