// Doubles that are meant, with double literals, at the rate of the FP64 unit.
// family: clean
// grid: 2^14
// block: 256
// arguments: f64[2^23] in 0.1..0.9, out f64[2^23], i32 256
__global__ void logistic_orbits(const double2* __restrict__ start, double2* __restrict__ end, int steps) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  double2 x = start[i];
#pragma unroll 16
  for (int step = 0; step < steps; ++step) {
    x.x = 3.7 * x.x * (1.0 - x.x);
    x.y = 3.7 * x.y * (1.0 - x.y);
  }
  end[i] = x;
}
