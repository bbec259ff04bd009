// Cyclic Jacobi sweeps over a symmetric 6 x 6 matrix of doubles in each thread.
// family: fp64
// grid: 8192
// block: 128
// arguments: f64[21*2^20], out f64[6*2^20], i32 2^20, i32 8
constexpr int N = 6;

__device__ constexpr int at(int i, int j) { return i > j ? i * (i + 1) / 2 + j : j * (j + 1) / 2 + i; }

extern "C" __global__ void jacobi_eigenvalues(const double* __restrict__ matrices, double* __restrict__ values,
                                              int count, int sweeps) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  double a[N * (N + 1) / 2];
#pragma unroll
  for (int i = 0; i < N * (N + 1) / 2; ++i) a[i] = matrices[i * count + id];
  for (int sweep = 0; sweep < sweeps; ++sweep) {
#pragma unroll
    for (int p = 0; p < N; ++p)
#pragma unroll
      for (int q = p + 1; q < N; ++q) {
        const double gap = a[at(q, q)] - a[at(p, p)], off = a[at(p, q)];
        const double per_radius = rsqrt(gap * gap + 4 * off * off + 1e-200), squared = 0.5 + 0.5 * fabs(gap) * per_radius;
        const double secant = rsqrt(squared), c = squared * secant, s = off * copysign(per_radius, gap) * secant;
        a[at(p, p)] -= s * secant * off, a[at(q, q)] += s * secant * off, a[at(p, q)] = 0;
#pragma unroll
        for (int k = 0; k < N; ++k) {
          if (k == p || k == q) continue;
          const double x = a[at(k, p)], y = a[at(k, q)];
          a[at(k, p)] = c * x - s * y, a[at(k, q)] = s * x + c * y;
        }
      }
  }
#pragma unroll
  for (int i = 0; i < N; ++i) values[i * count + id] = a[at(i, i)];
}
