// Scores documents against a query of 128 tokens: each token's best match among the document's, summed over a warp.
// family: wgmma
// grid: 32, 512
// block: 256
// arguments: f16[32*128*64], f16[512*2048*64], out f32[32*512*8], i32 2048
#include "../tensor.cuh"

extern "C" __global__ void wgmma_late_interaction(const uint4* __restrict__ queries, const uint4* __restrict__ documents,
                                                  float* __restrict__ scores, int length) {
  __shared__ __align__(1024) uint4 query[128 * 8], words[2][128 * 8];
  const uint4* document = documents + blockIdx.y * length * 8;
  copy_tile<128, 256>(query, queries + blockIdx.x * 128 * 8, 8);
  copy_tile<128, 256>(words[0], document, 8);
  float best[2] = {-1e9f, -1e9f};
  for (int page = 0; page < length / 128; ++page) {
    copy_commit();
    copy_wait<0>();
    publish_shared();
    __syncthreads();
    if (page + 1 < length / 128) copy_tile<128, 256>(words[(page + 1) % 2], document + (page + 1) * 128 * 8, 8);
    float match[2][32] = {};
    pin(match[0]), pin(match[1]);
    wgmma_fence();
#pragma unroll
    for (int i = 0; i < 8; ++i)
      wgmma(match[i % 2], descriptor(query + threadIdx.x / 128 * 64 * 8) + i / 2 * 2, descriptor(words[page % 2] + i % 2 * 64 * 8) + i / 2 * 2);
    wgmma_commit();
    wgmma_wait<0>();
    pin(match[0]), pin(match[1]);
#pragma unroll
    for (int i = 0; i < 64; ++i) best[i / 2 % 2] = fmaxf(best[i / 2 % 2], match[i / 32][i % 32]);
  }
#pragma unroll
  for (int i = 0; i < 4; ++i) best[i / 2] = fmaxf(best[i / 2], __shfl_xor_sync(~0u, best[i / 2], 1 + i % 2));
  float score = best[0] + best[1];
#pragma unroll
  for (int step = 4; step < 32; step *= 2) score += __shfl_xor_sync(~0u, score, step);
  if (threadIdx.x % 32 == 0) scores[(blockIdx.y * gridDim.x + blockIdx.x) * 8 + threadIdx.x / 32] = score;
}
