// Fits a predictor of order four to a window of 64 samples, and then filters a long signal with it.
// family: heavy_prologue
// grid: 4096
// block: 256
// arguments: f32[64*2^20], f32[256*2^20], out f32[2^20], i32 2^20, i32 256
constexpr int WINDOW = 64, ORDER = 4;

extern "C" __global__ void linear_prediction(const float* __restrict__ training, const float* __restrict__ signal,
                                             float* __restrict__ residuals, int channels, int length) {
  const int id = blockIdx.x * blockDim.x + threadIdx.x;
  float x[WINDOW], mean = 0, correlation[ORDER + 1] = {}, a[ORDER] = {};
#pragma unroll
  for (int i = 0; i < WINDOW; ++i) mean += x[i] = training[i * channels + id];
#pragma unroll
  for (int i = 0; i < WINDOW; ++i) {
    x[i] = (x[i] - mean / WINDOW) * ((i + 1) * (WINDOW - i) / 1056.f);
#pragma unroll
    for (int lag = 0; lag <= ORDER; ++lag)
      if (lag <= i) correlation[lag] += x[i] * x[i - lag];
  }
  float error = correlation[0];
#pragma unroll
  for (int m = 0; m < ORDER; ++m) {
    float reflection = correlation[m + 1], old[ORDER];
#pragma unroll
    for (int i = 0; i < m; ++i) reflection -= (old[i] = a[i]) * correlation[m - i];
    a[m] = reflection /= error;
#pragma unroll
    for (int i = 0; i < m; ++i) a[i] -= reflection * old[m - 1 - i];
    error *= 1 - reflection * reflection;
  }
  float past[ORDER] = {}, energy = 0;
  for (int t = 0; t < length; ++t) {
    const float sample = signal[size_t(t) * channels + id];
    const float miss = sample - a[0] * past[0] - a[1] * past[1] - a[2] * past[2] - a[3] * past[3];
    past[3] = past[2], past[2] = past[1], past[1] = past[0], past[0] = sample;
    energy += miss * miss;
  }
  residuals[id] = energy;
}
