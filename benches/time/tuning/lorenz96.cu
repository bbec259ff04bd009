// An ensemble of Lorenz 96 systems, stepped with the classical Runge-Kutta method.
// family: fp64
// grid: 8192
// block: 128
// arguments: f64[12*2^20], out f64[12*2^20], i32 2^20, i32 48, f64 0.01, f64 8
constexpr int N = 12;

__device__ void slope(const double (&x)[N], double forcing, double (&rate)[N]) {
#pragma unroll
  for (int i = 0; i < N; ++i) rate[i] = (x[(i + 1) % N] - x[(i + N - 2) % N]) * x[(i + N - 1) % N] - x[i] + forcing;
}

extern "C" __global__ void lorenz96(const double* start, double* end, int count, int steps, double dt, double forcing) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  double x[N];
#pragma unroll
  for (int i = 0; i < N; ++i) x[i] = start[i * count + id];
  for (int step = 0; step < steps; ++step) {
    double rate[N], probe[N], total[N];
    slope(x, forcing, total);
#pragma unroll
    for (int i = 0; i < N; ++i) probe[i] = x[i] + dt / 2 * total[i];
    slope(probe, forcing, rate);
#pragma unroll
    for (int i = 0; i < N; ++i) total[i] += 2 * rate[i], probe[i] = x[i] + dt / 2 * rate[i];
    slope(probe, forcing, rate);
#pragma unroll
    for (int i = 0; i < N; ++i) total[i] += 2 * rate[i], probe[i] = x[i] + dt * rate[i];
    slope(probe, forcing, rate);
#pragma unroll
    for (int i = 0; i < N; ++i) x[i] += dt * (1.0 / 6) * (total[i] + rate[i]);
  }
#pragma unroll
  for (int i = 0; i < N; ++i) end[i * count + id] = x[i];
}
