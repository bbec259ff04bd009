// Newton's method on the Black-Scholes price of four options for each thread, with IEEE division and square roots.
// family: special
// grid: 4096
// block: 256
// arguments: f32[2^22] in 90..110, f32[2^22] in 90..110, f32[2^22] in 0.5..2, f32[2^22] in 22..30, out f32[2^22]
// arguments: f32 0.02, i32 32
constexpr int OPTIONS = 4;

__device__ float normal_tail(float d, float density) {
  const float k = 1 / (1 + 0.2316419f * fabsf(d));
  const float tail = density * k * (0.31938153f + k * (-0.35656378f + k * (1.7814779f + k * (-1.821256f + k * 1.3302744f))));
  return d > 0 ? 1 - tail : tail;
}

extern "C" __global__ void implied_volatility(const float* spots, const float* strikes, const float* years,
                                              const float* quotes, float* out, float rate, int iterations) {
  const int first = blockIdx.x * blockDim.x * OPTIONS + threadIdx.x;
  float spot[OPTIONS], discounted[OPTIONS], root[OPTIONS], moneyness[OPTIONS], quote[OPTIONS], sigma[OPTIONS];
#pragma unroll
  for (int i = 0; i < OPTIONS; ++i) {
    const int at = first + i * blockDim.x;
    spot[i] = spots[at], quote[i] = quotes[at], root[i] = sqrtf(years[at]), sigma[i] = 0.5f;
    discounted[i] = strikes[at] * expf(-rate * years[at]);
    moneyness[i] = logf(spot[i] / discounted[i]);
  }
  for (int iteration = 0; iteration < iterations; ++iteration) {
#pragma unroll
    for (int i = 0; i < OPTIONS; ++i) {
      const float spread = sigma[i] * root[i], d1 = moneyness[i] / spread + spread / 2, d2 = d1 - spread;
      const float density1 = 0.39894228f * expf(-d1 * d1 / 2), density2 = 0.39894228f * expf(-d2 * d2 / 2);
      const float price = spot[i] * normal_tail(d1, density1) - discounted[i] * normal_tail(d2, density2);
      sigma[i] = fminf(fmaxf(sigma[i] - (price - quote[i]) / (spot[i] * density1 * root[i] + 1e-3f), 0.1f), 3.f);
    }
  }
#pragma unroll
  for (int i = 0; i < OPTIONS; ++i) out[first + i * blockDim.x] = sigma[i];
}
