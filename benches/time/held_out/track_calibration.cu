// Inverts a 6 x 6 response in doubles, integrates a long drift through a field map in floats, and applies the inverse.
// family: spills_win
// grid: 8192
// block: 128
// arguments: f64[36*2^20] in -0.1..0.1, f32[2*2^20] in 0..1, out f64[6*2^20], i32 2^20, i32 1024, i32 256
constexpr int N = 6;

extern "C" __global__ void track_calibration(const double* responses, const float2* field, double* out, int count, int side,
                                             int steps) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  double a[N][N];
#pragma unroll
  for (int i = 0; i < N * N; ++i) a[i / N][i % N] = responses[i * count + id] + (i / N == i % N);
#pragma unroll
  for (int k = 0; k < N; ++k) {
    const double pivot = 1 / a[k][k];
    a[k][k] = 1;
#pragma unroll
    for (int j = 0; j < N; ++j) a[k][j] *= pivot;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      if (i == k) continue;
      const double factor = a[i][k];
      a[i][k] = 0;
#pragma unroll
      for (int j = 0; j < N; ++j) a[i][j] -= factor * a[k][j];
    }
  }
  // A warp's tracks start together, and so drift together.
  float x = id / 32 * 37 % side, y = id / 32 * 101 / side % side + rintf(__shfl_sync(~0u, float(a[0][0]), 0)), path = 0;
  for (int step = 0; step < steps; ++step) {
    const float2 drift = field[(int(y) & (side - 1)) * side + (int(x) & (side - 1))];
    x = fmaf(4, drift.x, x), y = fmaf(4, drift.y, y), path = fmaf(drift.x, drift.y, path);
  }
#pragma unroll
  for (int i = 0; i < N; ++i)
    out[i * count + id] = a[i][0] * x + a[i][1] * y + a[i][2] * path + a[i][3] * (x / path) + a[i][4] * (y / path) + a[i][5];
}
