// Streaming and BGK collision on a periodic D3Q27 lattice, in doubles.
// family: loop_free
// grid: 2, 128, 128
// block: 128
// arguments: f64[27*2^22] in 0.02..0.05, out f64[27*2^22], f64 1.6
constexpr int NX = 256, NY = 128, NZ = 128, CELLS = NX * NY * NZ;

extern "C" __global__ void lattice_boltzmann(const double* __restrict__ from, double* __restrict__ to, double omega) {
  const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y, z = blockIdx.z;
  double f[27], density = 0, u[3] = {};
#pragma unroll
  for (int q = 0; q < 27; ++q) {
    const int c[3] = {q % 3 - 1, q / 3 % 3 - 1, q / 9 - 1};
    f[q] = from[q * CELLS + (((z - c[2]) & (NZ - 1)) * NY + ((y - c[1]) & (NY - 1))) * NX + ((x - c[0]) & (NX - 1))];
    density += f[q];
#pragma unroll
    for (int d = 0; d < 3; ++d)
      if (c[d]) u[d] += c[d] * f[q];
  }
  const double volume = 1 / density;
#pragma unroll
  for (int d = 0; d < 3; ++d) u[d] *= volume;
  const double rest = 1 - 1.5 * (u[0] * u[0] + u[1] * u[1] + u[2] * u[2]);
#pragma unroll
  for (int q = 0; q < 27; ++q) {
    const int c[3] = {q % 3 - 1, q / 3 % 3 - 1, q / 9 - 1};
    double weight = 8.0 / 27, along = 0;
#pragma unroll
    for (int d = 0; d < 3; ++d)
      if (c[d]) weight /= 4, along += c[d] * u[d];
    const double equilibrium = weight * density * (rest + along * (3 + 4.5 * along));
    to[q * CELLS + (z * NY + y) * NX + x] = f[q] + omega * (equilibrium - f[q]);
  }
}
