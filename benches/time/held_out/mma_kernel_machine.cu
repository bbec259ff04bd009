// A support vector machine with an exponential kernel, in TF32. A warp keeps 64 samples of 32 features in registers.
// family: mma
// grid: 8192
// block: 128
// arguments: f32[32*2^21], f32[32*768] in -0.3..0.3, f32[768], out f32[2^21], i32 768
#include "../tensor.cuh"

// Samples and support vectors are stored in the order of their fragments.
extern "C" __global__ void mma_kernel_machine(const uint4* __restrict__ samples, const uint2* __restrict__ supports,
                                              const float2* __restrict__ weights, float* __restrict__ out, int size) {
  const int lane = threadIdx.x % 32, warp = blockIdx.x * 4 + threadIdx.x / 32;
  unsigned x[4][4][4];
#pragma unroll
  for (int i = 0; i < 16; ++i) {
    const uint4 part = samples[(warp * 16 + i) * 32 + lane];
    unsigned* to = x[i / 4][i % 4];
    to[0] = part.x, to[1] = part.y, to[2] = part.z, to[3] = part.w;
  }
  float score[8] = {};
  for (int group = 0; group < size / 8; ++group) {
    float dot[4][4] = {};
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      const uint2 y = supports[(group * 4 + k) * 32 + lane];
#pragma unroll
      for (int i = 0; i < 4; ++i) mma_tf32(dot[i], x[i][k], y.x, y.y);
    }
    const float2 weight = weights[group * 4 + lane % 4];
#pragma unroll
    for (int i = 0; i < 8; ++i) score[i] += weight.x * __expf(dot[i / 2][i % 2 * 2]) + weight.y * __expf(dot[i / 2][i % 2 * 2 + 1]);
  }
#pragma unroll
  for (int i = 0; i < 8; ++i) {
    score[i] += __shfl_xor_sync(~0u, score[i], 1);
    score[i] += __shfl_xor_sync(~0u, score[i], 2);
    if (lane % 4 == 0) out[warp * 64 + i * 8 + lane / 4] = score[i];
  }
}
