// Monte Carlo paths of twelve assets with local volatility and one common factor, by Box-Muller.
// family: special
// grid: 4096
// block: 256
// arguments: f32[12] in 0.1..0.4, f32[12] in 0.2..0.8, out f32[2^20], i32 48, f32 0.02
constexpr int ASSETS = 12;

__device__ float uniform(uint2& state) {
  state.x ^= state.x << 13, state.x ^= state.x >> 17, state.x ^= state.x << 5;
  return (((state.x + (state.y += 362437)) >> 8) + 1) * 0x1p-24f;
}

__device__ float2 normals(uint2& state) {
  const float radius = sqrtf(fabsf(2 * __logf(uniform(state)))), angle = 6.2831853f * uniform(state);
  return {radius * __cosf(angle), radius * __sinf(angle)};
}

extern "C" __global__ void basket_option(const float* volatilities, const float* loadings, float* payoffs, int steps, float dt) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  uint2 state = {id * 2654435761u | 1, unsigned(id)};
  float price[ASSETS], sigma[ASSETS], common[ASSETS], own[ASSETS], average = 0;
#pragma unroll
  for (int i = 0; i < ASSETS; ++i)
    price[i] = 1, sigma[i] = volatilities[i] * sqrtf(dt), common[i] = loadings[i], own[i] = sqrtf(1 - common[i] * common[i]);
  for (int step = 0; step < steps; ++step) {
    const float market = normals(state).x;
    float2 shocks;
#pragma unroll
    for (int i = 0; i < ASSETS; ++i) {
      if (i % 2 == 0) shocks = normals(state);
      const float local = sigma[i] * __fdividef(2, 1 + price[i]);
      price[i] *= __expf(local * (common[i] * market + own[i] * (i % 2 ? shocks.y : shocks.x) - local / 2));
      average += price[i];
    }
  }
  payoffs[id] = fmaxf(average / (ASSETS * steps) - 1, 0.f);
}
