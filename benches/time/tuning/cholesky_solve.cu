// Each thread factors and solves one damped 8 x 8 system in doubles.
// family: fp64
// grid: 32768
// block: 128
// arguments: f64[36*2^22], f64[8*2^22], out f64[8*2^22], i32 2^22, f64 10
constexpr int N = 8;

extern "C" __global__ void __launch_bounds__(128)
    cholesky_solve(const double* __restrict__ packed, const double* __restrict__ right, double* __restrict__ solution,
                   int count, double damping) {
  const int id = blockIdx.x * 128 + threadIdx.x;
  double l[N][N], x[N];
#pragma unroll
  for (int i = 0; i < N; ++i) {
#pragma unroll
    for (int j = 0; j <= i; ++j) {
      double entry = packed[(i * (i + 1) / 2 + j) * count + id];
#pragma unroll
      for (int k = 0; k < j; ++k) entry -= l[i][k] * l[j][k];
      l[i][j] = i == j ? rsqrt(entry + damping) : entry * l[j][j];
    }
    x[i] = right[i * count + id];
#pragma unroll
    for (int k = 0; k < i; ++k) x[i] -= l[i][k] * x[k];
    x[i] *= l[i][i];
  }
#pragma unroll
  for (int i = N - 1; i >= 0; --i) {
#pragma unroll
    for (int k = i + 1; k < N; ++k) x[i] -= l[k][i] * x[k];
    solution[i * count + id] = x[i] *= l[i][i];
  }
}
