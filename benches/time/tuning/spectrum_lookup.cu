// Carries a spectrum of 40 bins across a long search through linked cells, where only more warps hide the latency.
// family: spills_win
// grid: 8192
// block: 128
// arguments: f32[40*2^20], i32[2^22] in 0..2^22, f32[2^22] in 0..0.02, out f32[40*2^20], i32 2^20, i32 192
constexpr int BINS = 40;

extern "C" __global__ void spectrum_lookup(const float* spectra, const int* next, const float* densities, float* out,
                                           int count, int hops) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  float spectrum[BINS], power = 0;
#pragma unroll
  for (int i = 0; i < BINS; ++i) spectrum[i] = spectra[i * count + id], power += spectrum[i] * spectrum[i];
  // A warp's rays are neighbours, and cross the same cells.
  int cell = id / 32;
  float depth = 0;
  for (int hop = 0; hop < hops && depth < power; ++hop) {
    depth += densities[cell];
    cell = next[cell];
  }
#pragma unroll
  for (int i = 0; i < BINS; ++i) out[i * count + id] = spectrum[i] * __expf(-depth * (i + 1) / BINS);
}
