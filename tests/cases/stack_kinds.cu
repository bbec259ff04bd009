// One kernel for each way onto the stack or into generic loads, and some that only look alike.
#include <cooperative_groups.h>
#include <cstdio>
#define KERNEL extern "C" __global__ void
struct Pair { float low[4], high[4]; };
struct Weights { float w[96]; };

__device__ __noinline__ void fill(Pair* pair, const float* in) {
  for (int i = 0; i < 4; ++i) pair->low[i] = in[i], pair->high[i] = in[i + 64];
}
KERNEL escapes(const float* in, float* out) {
  Pair bounds;
  fill(&bounds, in + threadIdx.x);
  out[threadIdx.x] = bounds.low[1] * bounds.high[2];
}

__device__ float nth(const float* values, int i) { return values[i]; }
KERNEL inlined(const float* in, float* out, int i) {
  float window[128];
  for (int k = 0; k < 128; ++k) window[k] = in[k * 256 + threadIdx.x];
  out[threadIdx.x] = nth(window, i) + nth(window, threadIdx.y) * nth(window, threadIdx.z);
}

KERNEL rolled(const float* in, float* out) {
  float taps[16], sum = 0;
#pragma unroll 1
  for (int k = 0; k < 16; ++k) taps[k] = in[k * 256 + threadIdx.x];
  for (int k = 0; k < 16; ++k) sum = sum * taps[k] + 1;
  out[threadIdx.x] = sum;
}

KERNEL changes_parameter(float* out, int i, Weights weights) {
  weights.w[i] = 0;
  out[threadIdx.x] = weights.w[threadIdx.x % 96];
}

KERNEL holds_parameters(float* a, float* b, float* c, int n) {
  float* targets[3] = {a, b, c};
  targets[n][threadIdx.x] = 1;
}

KERNEL loaded_pointer(const float* a, const float* b, float* out, int n) {
  __shared__ const float* rows[2];
  rows[0] = a, rows[1] = b;
  __syncthreads();
  float sum = 0;
  for (int i = threadIdx.x; i < n; i += 256) sum += rows[threadIdx.y][i];
  out[threadIdx.x] = sum;
}

__device__ __noinline__ float total(const float* values, int n) {
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += values[i];
  return sum;
}
KERNEL passed_pointer(const float* in, float* out, int n) {
  __shared__ float tile[256];
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  out[threadIdx.x] = total(tile, n) + total(in, n);
}

KERNEL mixed_pointer(const float* in, float* out, int n) {
  __shared__ float tile[256];
  tile[threadIdx.x] = in[threadIdx.x];
  __syncthreads();
  const float* from = n < 256 ? tile : in;
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += from[i];
  out[threadIdx.x] = sum;
}

KERNEL sine_and_array(const float* in, float* out, int i) {
  float phases[100];
  for (int k = 0; k < 100; ++k) phases[k] = in[k * 256 + threadIdx.x];
  out[threadIdx.x] = sinf(phases[i]);
}

KERNEL calm_sine(const float* in, float* out) { out[threadIdx.x] = sinf(in[threadIdx.x]); }

KERNEL calm_double_sine(const double* in, double* out) {
  double sine, cosine;
  sincos(in[threadIdx.x], &sine, &cosine);
  out[threadIdx.x] = sine * cosine + tan(sine);
}

KERNEL calm_print(const float* in, int n, int m) {
  for (int i = 0; i < n; ++i) printf("%d %d %f\n", n, m, in[i]);
}

KERNEL calm_stray(float* const* rows) { rows[blockIdx.x][threadIdx.x] = 0; }

#if __CUDA_ARCH__ >= 900
KERNEL calm_cluster(float* out, int n) {
  __shared__ float tile[256];
  tile[threadIdx.x] = out[threadIdx.x];
  const auto cluster = cooperative_groups::this_cluster();
  cluster.sync();
  const float* theirs = cluster.map_shared_rank(tile, 1);
  float sum = 0;
  for (int i = 0; i < n; ++i) sum += theirs[i];
  out[threadIdx.x] = sum;
}
#endif
