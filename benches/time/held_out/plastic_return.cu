// Loads a metal with four back stresses along a strain path. Only points that yield run Newton's method.
// family: divergent
// grid: 16384
// block: 128
// arguments: f32[6*2^21] in -0.3..0.3, f32[2^21] in 0.5..3, f32[48], out f32[6*2^21], i32 2^21, i32 48
extern "C" __global__ void plastic_return(const float* __restrict__ rates, const float* __restrict__ strengths,
                                          const float* __restrict__ path, float* __restrict__ out, int count, int steps) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  const float strength = strengths[id];
  float rate[6], stress[6] = {}, back[4][6] = {}, plastic = 0;
#pragma unroll
  for (int i = 0; i < 6; ++i) rate[i] = rates[i * count + id];
  for (int step = 0; step < steps; ++step) {
    float excess[6], norm = 0;
#pragma unroll
    for (int i = 0; i < 6; ++i) {
      stress[i] += rate[i] * (0.3f + path[step]);
      excess[i] = stress[i] - back[0][i] - back[1][i] - back[2][i] - back[3][i];
      norm += excess[i] * excess[i];
    }
    norm = sqrtf(norm);
    if (norm <= strength * (1.5f - 0.5f * __expf(-plastic))) continue;
    float slip = 0;
    for (int tries = 0; tries < 12; ++tries) {
      const float soft = 0.5f * strength * __expf(-plastic - slip), residual = norm - 1.4f * slip - 1.5f * strength + soft;
      slip += residual / (1.4f + soft);
      if (fabsf(residual) < 1e-5f) break;
    }
    plastic += slip;
#pragma unroll
    for (int i = 0; i < 6; ++i) {
      const float flow = slip * __fdividef(excess[i], norm);
      stress[i] -= flow;
#pragma unroll
      for (int k = 0; k < 4; ++k) back[k][i] = __fdividef(back[k][i] + 0.1f * flow, 1 + (k + 1) * slip);
    }
  }
#pragma unroll
  for (int i = 0; i < 6; ++i) out[i * count + id] = stress[i];
}
