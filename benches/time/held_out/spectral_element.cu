// The Laplacian on elements of 8 x 8 x 8 nodes, by sum factorisation. A slice lies in shared memory, a column in registers.
// family: shared
// grid: 65536
// block: 8, 8
// arguments: f64[512*65536], f64[3*512*65536] in 0..1, f64[64], out f64[512*65536]
constexpr int N = 8;

extern "C" __global__ void spectral_element(const double* __restrict__ in, const double* __restrict__ metrics,
                                            const double* __restrict__ derivative, double* __restrict__ out) {
  __shared__ double d[N][N + 1], slice[N][N + 1], flux_x[N][N + 1], flux_y[N][N + 1];
  const int i = threadIdx.x, j = threadIdx.y, node = j * N + i, first = blockIdx.x * N * N * N;
  d[j][i] = derivative[node];
  double u[N], sum[N] = {};
#pragma unroll
  for (int k = 0; k < N; ++k) u[k] = in[first + k * N * N + node];
#pragma unroll
  for (int k = 0; k < N; ++k) {
    const double* metric = metrics + 3 * (first + k * N * N) + node;
    slice[j][i] = u[k];
    __syncthreads();
    double x = 0, y = 0, z = 0;
#pragma unroll
    for (int m = 0; m < N; ++m) x += d[i][m] * slice[j][m], y += d[j][m] * slice[m][i], z += d[k][m] * u[m];
    flux_x[j][i] = metric[0] * x, flux_y[j][i] = metric[N * N] * y, z *= metric[2 * N * N];
    __syncthreads();
#pragma unroll
    for (int m = 0; m < N; ++m) {
      sum[m] += d[k][m] * z;
      sum[k] += d[m][i] * flux_x[j][m] + d[m][j] * flux_y[m][i];
    }
  }
#pragma unroll
  for (int k = 0; k < N; ++k) out[first + k * N * N + node] = sum[k];
}
