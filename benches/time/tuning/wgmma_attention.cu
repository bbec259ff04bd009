// Attention with heads of 64: a warpgroup holds 64 queries, and feeds the probabilities back from registers.
// family: wgmma
// grid: 32, 128
// block: 128
// arguments: f16[128*2048*64], f16[128*2048*64], f16[128*64*2048], out f32[128*2048*64], i32 2048
#include "../tensor.cuh"

extern "C" __global__ void wgmma_attention(const uint4* __restrict__ queries, const uint4* __restrict__ keys,
                                           const uint4* __restrict__ values, float2* __restrict__ out, int length) {
  __shared__ __align__(1024) uint4 q[64 * 8], k[64 * 8], v[64 * 8];
  const int head = blockIdx.y * length * 8;
  copy_tile<64, 128>(q, queries + head + blockIdx.x * 64 * 8, 8);
  float sum[32] = {}, largest[2] = {-1e9f, -1e9f}, total[2] = {};
  for (int first = 0; first < length; first += 64) {
    __syncthreads();
    copy_tile<64, 128>(k, keys + head + first * 8, 8);
    copy_tile<64, 128>(v, values + head + first / 8, length / 8);
    copy_commit();
    copy_wait<0>();
    publish_shared();
    __syncthreads();
    float score[32] = {};
    pin(score);
    wgmma_fence();
#pragma unroll
    for (int i = 0; i < 4; ++i) wgmma(score, descriptor(q) + 2 * i, descriptor(k) + 2 * i);
    wgmma_commit();
    wgmma_wait<0>();
    pin(score);
#pragma unroll
    for (int row = 0; row < 2; ++row) {
      float top = largest[row];
#pragma unroll
      for (int i = 0; i < 16; ++i) top = fmaxf(top, score[i / 2 * 4 + row * 2 + i % 2]);
      top = fmaxf(top, __shfl_xor_sync(~0u, top, 1));
      top = fmaxf(top, __shfl_xor_sync(~0u, top, 2));
      const float fade = exp2f((largest[row] - top) * 0.18f);
      largest[row] = top, total[row] *= fade;
#pragma unroll
      for (int i = 0; i < 16; ++i) {
        const int at = i / 2 * 4 + row * 2 + i % 2;
        total[row] += score[at] = exp2f(score[at] * 0.18f - top * 0.18f);
        sum[at] *= fade;
      }
    }
    unsigned weights[4][4];
#pragma unroll
    for (int i = 0; i < 16; ++i) weights[i / 4][i % 4] = pack_halves(score[2 * i], score[2 * i + 1]);
    pin(sum);
    wgmma_fence();
#pragma unroll
    for (int i = 0; i < 4; ++i) wgmma(sum, weights[i], descriptor(v) + 2 * i);
    wgmma_commit();
    wgmma_wait<0>();
    pin(sum);
  }
  float2* corner = out + (blockIdx.y * length + blockIdx.x * 64 + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4) * 32;
#pragma unroll
  for (int row = 0; row < 2; ++row) {
    total[row] += __shfl_xor_sync(~0u, total[row], 1);
    const float scale = __fdividef(1, total[row] + __shfl_xor_sync(~0u, total[row], 2));
#pragma unroll
    for (int i = 0; i < 8; ++i)
      corner[row * 8 * 32 + i * 4 + threadIdx.x % 4] = {sum[i * 4 + row * 2] * scale, sum[i * 4 + row * 2 + 1] * scale};
  }
}
