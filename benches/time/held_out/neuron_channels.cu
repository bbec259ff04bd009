// Hodgkin-Huxley gates of six compartments for each thread, under a voltage clamp, by the Rush-Larsen method.
// family: special
// grid: 8192
// block: 128
// arguments: f32[6*2^20] in -5..5, f32[6*2^20] in 0.5..1.5, f32[24] in -30..20, out f32[6*2^20], i32 2^20, i32 24
constexpr int PARTS = 6;

__device__ float relax(float gate, float opening, float closing) {
  const float rate = opening + closing, steady = __fdividef(opening, rate);
  return steady + (gate - steady) * __expf(-0.05f * rate);
}

extern "C" __global__ void neuron_channels(const float* __restrict__ offsets, const float* __restrict__ densities,
                                           const float* __restrict__ clamp, float* __restrict__ charges, int count, int steps) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  float offset[PARTS], density[PARTS], m[PARTS], h[PARTS], n[PARTS], charge[PARTS] = {};
#pragma unroll
  for (int i = 0; i < PARTS; ++i)
    offset[i] = offsets[i * count + id], density[i] = densities[i * count + id], m[i] = 0.05f, h[i] = 0.6f, n[i] = 0.32f;
  for (int step = 0; step < steps; ++step)
#pragma unroll
    for (int i = 0; i < PARTS; ++i) {
      const float v = clamp[step] + offset[i];
      m[i] = relax(m[i], __fdividef(0.1f * (v + 40), 1 - __expf(-0.1f * (v + 40))), 4 * __expf((v + 65) * -0.0556f));
      h[i] = relax(h[i], 0.07f * __expf(-0.05f * (v + 65)), __fdividef(1, 1 + __expf(-0.1f * (v + 35))));
      n[i] = relax(n[i], __fdividef(0.01f * (v + 55), 1 - __expf(-0.1f * (v + 55))), 0.125f * __expf(-0.0125f * (v + 65)));
      charge[i] += density[i] * (120 * m[i] * m[i] * m[i] * h[i] * (v - 50) + 36 * n[i] * n[i] * n[i] * n[i] * (v + 77));
    }
#pragma unroll
  for (int i = 0; i < PARTS; ++i) charges[i * count + id] = charge[i];
}
