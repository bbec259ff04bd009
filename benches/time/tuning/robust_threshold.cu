// Sorts 48 calibration frames to find each pixel's median and spread, and then counts outliers in a long film.
// family: heavy_prologue
// grid: 4096
// block: 256
// arguments: f32[48*2^20], f32[192*2^20] in -2..2, out i32[2^20], i32 2^20, i32 192
constexpr int FRAMES = 48;

extern "C" __global__ void __launch_bounds__(256)
    robust_threshold(const float* __restrict__ calibration, const float* __restrict__ film, int* __restrict__ outliers,
                     int pixels, int length) {
  const int id = blockIdx.x * 256 + threadIdx.x;
  float x[FRAMES];
#pragma unroll
  for (int i = 0; i < FRAMES; ++i) x[i] = calibration[i * pixels + id];
#pragma unroll
  for (int stage = 1; stage <= 6; ++stage)
#pragma unroll
    for (int level = stage - 1; level >= 0; --level)
#pragma unroll
      for (int i = 0; i < FRAMES; ++i) {
        const int j = i ^ (level == stage - 1 ? (1 << stage) - 1 : 1 << level);
        if (j < i || j >= FRAMES) continue;
        const float low = fminf(x[i], x[j]);
        x[j] = fmaxf(x[i], x[j]);
        x[i] = low;
      }
  const float median = x[FRAMES / 2], limit = 1.5f * (x[3 * FRAMES / 4] - x[FRAMES / 4]);
  int count = 0;
  for (int t = 0; t < length; ++t) count += fabsf(film[size_t(t) * pixels + id] - median) > limit;
  outliers[id] = count;
}
