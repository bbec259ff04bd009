// A linear layer with bias and GELU: two warpgroups of 64 x 128, and two stages of cp.async.
// family: wgmma
// grid: 32, 128
// block: 256
// shared: 65536
// arguments: f16[16384*1536], f16[4096*1536] in -0.1..0.1, f32[4096], out f16[16384*4096], i32 4096, i32 1536
#include "../tensor.cuh"

__device__ float gelu(float x) { return __fdividef(x, 1 + __expf(-1.5957691f * x * (1 + 0.044715f * x * x))); }

extern "C" __global__ void wgmma_gelu(const uint4* __restrict__ in, const uint4* __restrict__ weights,
                                      const float2* __restrict__ bias, unsigned* __restrict__ out, int n, int depth) {
  extern __shared__ __align__(1024) uint4 stages[][2][128 * 8];
  const int chunks = depth / 8;
  const auto fetch = [&](int slice) {
    copy_tile<128, 256>(stages[slice % 2][0], in + blockIdx.y * 128 * chunks + slice * 8, chunks);
    copy_tile<128, 256>(stages[slice % 2][1], weights + blockIdx.x * 128 * chunks + slice * 8, chunks);
    copy_commit();
  };
  float sum[64] = {};
  fetch(0);
  for (int slice = 0; slice < depth / 64; ++slice) {
    copy_wait<0>();
    publish_shared();
    __syncthreads();
    if (slice + 1 < depth / 64) fetch(slice + 1);
    const auto rows = descriptor(stages[slice % 2][0] + threadIdx.x / 128 * 64 * 8), columns = descriptor(stages[slice % 2][1]);
    pin(sum);
    wgmma_fence();
#pragma unroll
    for (int k = 0; k < 4; ++k) wgmma(sum, rows + 2 * k, columns + 2 * k);
    wgmma_commit();
    wgmma_wait<0>();
    pin(sum);
  }
  const int row = blockIdx.y * 128 + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
#pragma unroll
  for (int i = 0; i < 32; ++i) {
    const int pair = blockIdx.x * 64 + i / 2 * 4 + threadIdx.x % 4;
    out[(row + i % 2 * 8) * (n / 2) + pair] = pack_halves(gelu(sum[2 * i] + bias[pair].x), gelu(sum[2 * i + 1] + bias[pair].y));
  }
}
