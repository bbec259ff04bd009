// Implicit steps of vertical mixing in columns of 20 levels: the Thomas algorithm, factored once, in doubles.
// family: fp64
// grid: 16384
// block: 128
// arguments: f64[20*2^21], f64[20*2^21] in 0..0.2, f64[64], out f64[20*2^21], i32 2^21, i32 64
constexpr int LEVELS = 20;

extern "C" __global__ void column_diffusion(const double* __restrict__ start, const double* __restrict__ mixing,
                                            const double* __restrict__ forcing, double* __restrict__ out, int count, int steps) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  double value[LEVELS], pivot[LEVELS], ratio[LEVELS], above = 0;
#pragma unroll
  for (int i = 0; i < LEVELS; ++i) {
    const double below = mixing[i * count + id];
    value[i] = start[i * count + id];
    pivot[i] = 1 / (1 + above + below - (i ? above * ratio[i - 1] : 0));
    ratio[i] = below * pivot[i];
    above = below;
  }
  for (int step = 0; step < steps; ++step) {
    value[0] += forcing[step];
#pragma unroll
    for (int i = 1; i < LEVELS; ++i) value[i] += ratio[i - 1] * value[i - 1];
    value[LEVELS - 1] *= pivot[LEVELS - 1];
#pragma unroll
    for (int i = LEVELS - 2; i >= 0; --i) value[i] = value[i] * pivot[i] + ratio[i] * value[i + 1];
  }
#pragma unroll
  for (int i = 0; i < LEVELS; ++i) out[i * count + id] = value[i];
}
