// Mixes rows through shared memory and adds a residual, which is loaded before the loop and waits: load it after.
// family: early load
// fixed: more warps, no spills
// grid: 2^13
// block: 128
// arguments: f32[2^20], f32[2^11], f32[2^25], out f32[2^25], i32 64
constexpr int kChannels = 32;
constexpr int kThreads = 128;

__global__ void residual_mix(const float* input, const float* weights, const float* skip, float* output, int taps) {
  __shared__ float tap[kChannels];
  const int id = blockIdx.x * kThreads + threadIdx.x;
  const int count = gridDim.x * kThreads;

  float residual[kChannels];
#pragma unroll
  for (int c = 0; c < kChannels; ++c) {
    residual[c] = skip[c * count + id];
  }

  float sum[kChannels] = {};
  for (int t = 0; t < taps; ++t) {
    if (threadIdx.x < kChannels) tap[threadIdx.x] = weights[t * kChannels + threadIdx.x];
    __syncthreads();
    const float x = input[max(id - t, 0)];
#pragma unroll
    for (int c = 0; c < kChannels; ++c) sum[c] += tap[c] * x;
    __syncthreads();
  }

#pragma unroll
  for (int c = 0; c < kChannels; ++c) {
    output[c * count + id] = fmaxf(sum[c], 0.0f) + residual[c];
  }
}
