// The complex multipole moments up to order 20 of the charges in each leaf of a plane, shifted to its parent's centre.
// family: fp64
// grid: 8192
// block: 128
// arguments: f64[2*48*2^20] in -0.5..0.5, f64[48*2^20], f64[2*2^20] in -0.5..0.5, out f64[2*20*2^20], i32 2^20, i32 48
constexpr int ORDER = 20;

__device__ double2 times(double2 a, double2 b) { return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x}; }
__device__ double2 operator+(double2 a, double2 b) { return {a.x + b.x, a.y + b.y}; }

extern "C" __global__ void multipole_moments(const double2* __restrict__ places, const double* __restrict__ charges,
                                             const double2* __restrict__ shifts, double2* __restrict__ out, int leaves, int size) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  double2 moment[ORDER] = {};
  for (int i = 0; i < size; ++i) {
    const double2 place = places[i * leaves + id];
    double2 power = {charges[i * leaves + id], 0};
#pragma unroll
    for (int k = 0; k < ORDER; ++k) moment[k] = moment[k] + power, power = times(power, place);
  }
  const double2 shift = shifts[id];
#pragma unroll
  for (int pass = 1; pass < ORDER; ++pass)
#pragma unroll
    for (int k = ORDER - 1; k >= pass; --k) moment[k] = moment[k] + times(shift, moment[k - 1]);
#pragma unroll
  for (int k = 0; k < ORDER; ++k) out[k * leaves + id] = moment[k];
}
