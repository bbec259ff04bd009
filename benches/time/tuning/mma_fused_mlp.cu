// Layers of width 64 with mma.sync. A warp keeps the activations of 32 samples in registers.
// family: mma
// grid: 8192
// block: 128
// arguments: f16[64*2^20], f16[24*64*64] in -0.3..0.3, out f16[64*2^20], i32 24
#include "../tensor.cuh"

extern "C" __global__ void mma_fused_mlp(const unsigned* __restrict__ in, const uint4* __restrict__ weights,
                                         unsigned* __restrict__ out, int layers) {
  __shared__ uint4 tiles[2][64 * 8];
  const int lane = threadIdx.x % 32, corner = (blockIdx.x * 128 + threadIdx.x / 32 * 32 + lane / 4) * 32 + lane % 4;
  copy_tile<64, 128>(tiles[0], weights, 8);
  copy_commit();
  unsigned x[2][4][4];
#pragma unroll
  for (int i = 0; i < 32; ++i) x[i / 16][i / 4 % 4][i % 4] = in[corner + (i / 16 * 16 + i % 2 * 8) * 32 + i % 16 / 2 * 4];
  for (int layer = 0; layer < layers; ++layer) {
    copy_wait<0>();
    __syncthreads();
    if (layer + 1 < layers) copy_tile<64, 128>(tiles[(layer + 1) % 2], weights + (layer + 1) * 64 * 8, 8);
    copy_commit();
    float sum[2][8][4] = {};
#pragma unroll
    for (int k = 0; k < 4; ++k)
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        unsigned w[4];
        load_matrices(w, tiles[layer % 2] + swizzled(j * 16 + lane % 16, 2 * k + lane / 16));
#pragma unroll
        for (int i = 0; i < 4; ++i) mma_f16(sum[i / 2][2 * j + i % 2], x[i / 2][k], w[i % 2], w[i % 2 + 2]);
      }
#pragma unroll
    for (int i = 0; i < 32; ++i) {
      const float* pair = sum[i / 16][i % 16 / 2] + i % 2 * 2;
      x[i / 16][i / 4 % 4][i % 4] = pack_halves(fmaxf(pair[0], 0.f), fmaxf(pair[1], 0.f));
    }
  }
#pragma unroll
  for (int i = 0; i < 32; ++i) out[corner + (i / 16 * 16 + i % 2 * 8) * 32 + i % 16 / 2 * 4] = x[i / 16][i / 4 % 4][i % 4];
}
