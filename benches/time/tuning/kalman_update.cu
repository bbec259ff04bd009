// Three scalar measurements update a filter with eight states. The loop over them is left rolled.
// family: short_loops
// grid: 32768
// block: 128
// arguments: f32[36*2^22] in 0..0.1, f32[8*2^22], f32[3*9], out f32[36*2^22], out f32[8*2^22], i32 2^22
constexpr int N = 8, PACKED = N * (N + 1) / 2;

__device__ constexpr int at(int i, int j) { return i > j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i; }

extern "C" __global__ void kalman_update(const float* covariances, const float* states, const float* measurements,
                                         float* new_covariances, float* new_states, int count) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  float p[PACKED], x[N];
#pragma unroll
  for (int i = 0; i < PACKED; ++i) p[i] = covariances[i * count + id];
#pragma unroll
  for (int i = 0; i < N; ++i) x[i] = states[i * count + id], p[at(i, i)] += 1;
#pragma unroll 1
  for (int m = 0; m < 3; ++m) {
    const float* h = measurements + m * (N + 1);
    float gain[N] = {}, variance = 0.5f, surprise = h[N];
#pragma unroll
    for (int i = 0; i < N; ++i) {
#pragma unroll
      for (int j = 0; j < N; ++j) gain[i] += p[at(i, j)] * h[j];
      variance += gain[i] * h[i];
      surprise -= h[i] * x[i];
    }
    const float weight = 1 / variance;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      x[i] += gain[i] * weight * surprise;
#pragma unroll
      for (int j = 0; j <= i; ++j) p[at(i, j)] -= gain[i] * weight * gain[j];
    }
  }
#pragma unroll
  for (int i = 0; i < PACKED; ++i) new_covariances[i * count + id] = p[i];
#pragma unroll
  for (int i = 0; i < N; ++i) new_states[i * count + id] = x[i];
}
