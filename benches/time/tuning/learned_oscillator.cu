// A small network turns features into an oscillator's four parameters, and a light loop then integrates it.
// family: heavy_prologue
// grid: 8192
// block: 128
// arguments: f32[40*2^20], f32[40*24] in -0.3..0.3, f32[24*4] in -0.3..0.3, out f32[2*2^20], i32 2^20, i32 1500
constexpr int FEATURES = 40, HIDDEN = 24;

extern "C" __global__ void __launch_bounds__(128)
    learned_oscillator(const float* __restrict__ features, const float4* __restrict__ first_layer,
                       const float4* __restrict__ second_layer, float2* __restrict__ out, int count, int steps) {
  const int id = blockIdx.x * 128 + threadIdx.x;
  float x[FEATURES];
#pragma unroll
  for (int i = 0; i < FEATURES; ++i) x[i] = features[i * count + id];
  float4 p = {};
#pragma unroll
  for (int h = 0; h < HIDDEN; ++h) {
    float unit = 0;
#pragma unroll
    for (int i = 0; i < FEATURES; i += 4) {
      const float4 w = first_layer[(h * FEATURES + i) / 4];
      unit += w.x * x[i] + w.y * x[i + 1] + w.z * x[i + 2] + w.w * x[i + 3];
    }
    unit = fmaxf(unit, 0.f);
    const float4 w = second_layer[h];
    p.x += unit * w.x, p.y += unit * w.y, p.z += unit * w.z, p.w += unit * w.w;
  }
  const float stiffness = 1 + fabsf(p.x), hardening = fabsf(p.y), damping = 0.1f * fabsf(p.z);
  float position = p.w, velocity = 0;
  for (int step = 0; step < steps; ++step) {
    velocity -= 0.01f * (position * (stiffness + hardening * position * position) + damping * velocity);
    position += 0.01f * velocity;
  }
  out[id] = {position, velocity};
}
