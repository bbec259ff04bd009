// Eight biquad sections filter each channel, with their own coefficients and eight samples fetched at a time.
// family: streaming
// grid: 8192
// block: 128
// arguments: f32[192*2^20], f32[4*8*2^20] in -0.4..0.4, out f32[192*2^20], i32 2^20, i32 192
constexpr int SECTIONS = 8, BATCH = 8;

extern "C" __global__ void biquad_cascade(const float* __restrict__ in, const float4* __restrict__ coefficients,
                                          float* __restrict__ out, int channels, int length) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  float4 taps[SECTIONS];
  float2 delay[SECTIONS] = {};
#pragma unroll
  for (int s = 0; s < SECTIONS; ++s) taps[s] = coefficients[s * channels + id];
  for (int first = 0; first < length; first += BATCH) {
    float x[BATCH];
#pragma unroll
    for (int i = 0; i < BATCH; ++i) x[i] = in[(first + i) * channels + id];
#pragma unroll
    for (int i = 0; i < BATCH; ++i) {
#pragma unroll
      for (int s = 0; s < SECTIONS; ++s) {
        const float y = x[i] + delay[s].x;
        delay[s] = {taps[s].x * x[i] - taps[s].z * y + delay[s].y, taps[s].y * x[i] - taps[s].w * y};
        x[i] = y;
      }
      out[(first + i) * channels + id] = x[i];
    }
  }
}
