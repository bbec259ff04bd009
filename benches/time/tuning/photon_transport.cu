// Photons of eight wavelengths scatter through a slab until they leave it or lose at roulette.
// family: divergent
// grid: 8192
// block: 128
// arguments: f32[16*8] in 0.7..0.98, f32[16] in 0.3..0.9, out f32[24*2^20], i32 2^20, i32 3
constexpr int BANDS = 8;

__device__ float uniform(unsigned long long& state) {
  state = state * 6364136223846793005 + 1442695040888963407;
  return (unsigned(state >> 40) + 1) * 0x1p-24f;
}

extern "C" __global__ void photon_transport(const float* __restrict__ albedos, const float* __restrict__ anisotropies,
                                            float* __restrict__ tallies, int count, int photons) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  unsigned long long state = id * 0x9e3779b97f4a7c15;
  float reflected[BANDS] = {}, transmitted[BANDS] = {}, absorbed[BANDS] = {};
  for (int photon = 0; photon < photons; ++photon) {
    float weight[BANDS], depth = 0, cosine = 1;
#pragma unroll
    for (int b = 0; b < BANDS; ++b) weight[b] = 1;
    for (int event = 0; event < 200; ++event) {
      depth -= cosine * logf(uniform(state));
      if (depth < 0) {
#pragma unroll
        for (int b = 0; b < BANDS; ++b) reflected[b] += weight[b];
        break;
      }
      if (depth >= 16) {
#pragma unroll
        for (int b = 0; b < BANDS; ++b) transmitted[b] += weight[b];
        break;
      }
      const int layer = depth;
      float strongest = 0;
#pragma unroll
      for (int b = 0; b < BANDS; ++b) {
        const float kept = weight[b] * albedos[layer * BANDS + b];
        absorbed[b] += weight[b] - kept;
        strongest = fmaxf(strongest, weight[b] = kept);
      }
      if (strongest < 0.05f) {
        if (uniform(state) > 0.25f) break;
#pragma unroll
        for (int b = 0; b < BANDS; ++b) weight[b] *= 4;
      }
      const float g = anisotropies[layer], ratio = (1 - g * g) / (1 - g + 2 * g * uniform(state));
      const float turn = (1 + g * g - ratio * ratio) / (2 * g);
      cosine = cosine * turn + sqrtf(fabsf((1 - cosine * cosine) * (1 - turn * turn))) * cospif(2 * uniform(state));
    }
  }
#pragma unroll
  for (int b = 0; b < BANDS; ++b) {
    float* tally = tallies + 3 * b * count + id;
    tally[0] = reflected[b], tally[count] = transmitted[b], tally[2 * count] = absorbed[b];
  }
}
