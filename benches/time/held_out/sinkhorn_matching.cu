// Balances a 7 x 7 matrix of affinities in each thread by a few Sinkhorn iterations.
// family: short_loops
// grid: 32768
// block: 128
// arguments: f32[49*2^22], out f32[49*2^22], i32 2^22, i32 6
constexpr int N = 7;

extern "C" __global__ void sinkhorn_matching(const float* __restrict__ costs, float* __restrict__ plans, int count, int rounds) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  float affinity[N][N], row[N] = {}, column[N];
#pragma unroll
  for (int i = 0; i < N * N; ++i) affinity[i / N][i % N] = __expf(-2 * costs[i * count + id]), column[i % N] = 1;
  for (int round = 0; round < rounds; ++round) {
    float total[N] = {};
#pragma unroll
    for (int i = 0; i < N; ++i) {
      float sum = 0;
#pragma unroll
      for (int j = 0; j < N; ++j) sum += affinity[i][j] * column[j];
      row[i] = 1 / sum;
#pragma unroll
      for (int j = 0; j < N; ++j) total[j] += affinity[i][j] * row[i];
    }
#pragma unroll
    for (int j = 0; j < N; ++j) column[j] = 1 / total[j];
  }
#pragma unroll
  for (int i = 0; i < N * N; ++i) plans[i * count + id] = row[i / N] * affinity[i / N][i % N] * column[i % N];
}
