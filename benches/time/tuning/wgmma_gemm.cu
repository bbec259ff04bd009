// C = A B' in halves: two warpgroups of 64 x 256, and four stages of cp.async.
// family: wgmma
// grid: 32, 64
// block: 256
// shared: 196608
// arguments: f16[8192*2048], f16[8192*2048], out f16[8192*8192], i32 8192, i32 2048
#include "../tensor.cuh"

extern "C" __global__ void __launch_bounds__(256)
    wgmma_gemm(const uint4* __restrict__ a, const uint4* __restrict__ b, unsigned* __restrict__ c, int n, int depth) {
  extern __shared__ __align__(1024) uint4 stages[][(128 + 256) * 8];
  const int chunks = depth / 8, slices = depth / 64;
  const auto fetch = [&](int slice) {
    if (slice < slices) {
      copy_tile<128, 256>(stages[slice % 4], a + blockIdx.y * 128 * chunks + slice * 8, chunks);
      copy_tile<256, 256>(stages[slice % 4] + 128 * 8, b + blockIdx.x * 256 * chunks + slice * 8, chunks);
    }
    copy_commit();
  };
  float sum[128] = {};
  fetch(0);
  fetch(1);
  pin(sum);
  for (int slice = 0; slice < slices; ++slice) {
    copy_wait<1>();
    publish_shared();
    __syncthreads();
    const auto rows = descriptor(stages[slice % 4] + threadIdx.x / 128 * 64 * 8), columns = descriptor(stages[slice % 4] + 128 * 8);
    wgmma_fence();
#pragma unroll
    for (int k = 0; k < 4; ++k) wgmma(sum, rows + 2 * k, columns + 2 * k);
    wgmma_commit();
    fetch(slice + 2);
    wgmma_wait<1>();
  }
  wgmma_wait<0>();
  pin(sum);
  const int row = blockIdx.y * 128 + threadIdx.x / 32 * 16 + threadIdx.x % 32 / 4;
  unsigned* corner = c + row * n / 2 + blockIdx.x * 128 + threadIdx.x % 4;
#pragma unroll
  for (int i = 0; i < 64; ++i) corner[i % 2 * 4 * n + i / 2 * 4] = pack_halves(sum[2 * i], sum[2 * i + 1]);
}
