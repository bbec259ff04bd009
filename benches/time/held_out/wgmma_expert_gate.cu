// The gated projection of a mixture of experts: one warpgroup gathers 64 tokens, and holds two sums of 64 x 64.
// family: wgmma
// grid: 32, 512
// block: 128
// arguments: f16[8192*1024], i32[32768] in 0..8192, f16[8*4096*1024] in -0.1..0.1, out f16[32768*2048], i32 1024
#include "../tensor.cuh"

extern "C" __global__ void wgmma_expert_gate(const uint4* __restrict__ tokens, const int* __restrict__ routes,
                                             const uint4* __restrict__ experts, unsigned* __restrict__ out, int depth) {
  __shared__ __align__(1024) uint4 x[64 * 8], w[128 * 8];
  const int chunks = depth / 8, row = threadIdx.x / 8, chunk = threadIdx.x % 8;
  const uint4* weights = experts + (blockIdx.y / 64 * gridDim.x + blockIdx.x) * 128 * chunks;
  int token[4];
#pragma unroll
  for (int i = 0; i < 4; ++i) token[i] = routes[blockIdx.y * 64 + i * 16 + row];
  float gate[32] = {}, up[32] = {};
  for (int first = 0; first < chunks; first += 8) {
    __syncthreads();
#pragma unroll
    for (int i = 0; i < 4; ++i) copy_async(x + swizzled(i * 16 + row, chunk), tokens + token[i] * chunks + first + chunk);
    copy_tile<128, 128>(w, weights + first, chunks);
    copy_commit();
    copy_wait<0>();
    publish_shared();
    __syncthreads();
    pin(gate), pin(up);
    wgmma_fence();
#pragma unroll
    for (int k = 0; k < 4; ++k) {
      wgmma(gate, descriptor(x) + 2 * k, descriptor(w) + 2 * k);
      wgmma(up, descriptor(x) + 2 * k, descriptor(w + 64 * 8) + 2 * k);
    }
    wgmma_commit();
    wgmma_wait<0>();
    pin(gate), pin(up);
  }
  const auto gated = [&](int i) { return __fdividef(gate[i] * up[i], 1 + __expf(-gate[i])); };
  const int pairs = gridDim.x * 32, top = blockIdx.y * 64 + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
#pragma unroll
  for (int i = 0; i < 16; ++i)
    out[(top + i % 2 * 8) * pairs + blockIdx.x * 32 + i / 2 * 4 + threadIdx.x % 4] = pack_halves(gated(2 * i), gated(2 * i + 1));
}
