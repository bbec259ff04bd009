// A state-space layer: each channel carries 16 states that decay at a rate set by its input, and is gated at the end.
// family: special
// grid: 16, 512
// block: 128
// arguments: f32[2*512*96*2048], f32[16*2048] in -2..-0.1, f32[2*512*96*16], out f32[512*96*2048], i32 2048, i32 96
constexpr int STATES = 16;

extern "C" __global__ void selective_scan(const float2* __restrict__ in, const float* __restrict__ rates,
                                          const float2* __restrict__ mixes, float* __restrict__ out, int channels, int length) {
  const int channel = blockIdx.x * blockDim.x + threadIdx.x;
  float rate[STATES], state[STATES] = {};
#pragma unroll
  for (int i = 0; i < STATES; ++i) rate[i] = rates[i * channels + channel];
  for (int t = 0; t < length; ++t) {
    const int token = blockIdx.y * length + t;
    const float2 x = in[token * channels + channel];
    const float step = log1pf(__expf(x.y));
    float sum = x.x;
#pragma unroll
    for (int i = 0; i < STATES; ++i) {
      const float2 mix = mixes[token * STATES + i];
      state[i] = state[i] * __expf(step * rate[i]) + step * x.x * mix.x;
      sum += state[i] * mix.y;
    }
    out[token * channels + channel] = sum * __fdividef(x.y, 1 + __expf(-x.y));
  }
}
